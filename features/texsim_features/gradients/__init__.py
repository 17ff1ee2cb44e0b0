"""Histograms of gradient magnitude and direction."""

MODULES = {
    "gmag-sobel": "histograms",
    "gmag-canny": "histograms",
    "gdir-sobel": "histograms",
    "gdir-canny": "histograms",
    "gmag-gdir-sobel": "histograms",
    "gmag-gdir-canny": "histograms",
}

"""Energies of filter banks, and steerable pyramid statistics."""

MODULES = {
    "dct": "small_masks",
    "laws": "small_masks",
    "eigenfilter": "small_masks",
    "gabor-energy": "gabor",
    "gabor-jf-sd": "gabor",
    "gabor-jf-fd": "gabor",
    "gabor-mm": "gabor",
    "gabor-bovik": "spectral_peaks",
    "ring-wedge": "ring_wedge",
    "lm": "gaussian_masks",
    "schmid": "gaussian_masks",
    "rfs": "gaussian_masks",
    "mr8": "mr8",
    "jscw": "jscw",
}

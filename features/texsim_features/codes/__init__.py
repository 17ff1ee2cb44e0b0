"""Local binary codes and related histograms."""

MODULES = {"lbp-basic": "basic"}

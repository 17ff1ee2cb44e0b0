"""Autocorrelation, fractal dimension and integral transforms."""

MODULES: dict[str, str] = {}

"""Histograms of gradient magnitude and direction."""

MODULES: dict[str, str] = {}

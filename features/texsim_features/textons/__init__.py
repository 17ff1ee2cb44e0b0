"""Texton histograms and aura matrices."""

MODULES: dict[str, str] = {}

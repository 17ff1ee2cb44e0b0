"""Texton histograms and aura matrices."""

MODULES = {"sdot": "sdot", "mrsar-am": "sdot", "glam": "glam"}

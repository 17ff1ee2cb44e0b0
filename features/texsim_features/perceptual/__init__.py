"""Learned rankers, and colour."""

MODULES = {"perceptual": "classical", "perceptual-deep": "deep", "colour": "colour"}

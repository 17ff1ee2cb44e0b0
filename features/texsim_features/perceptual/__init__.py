"""Learned rankers, and colour."""

MODULES = {"perceptual": "classical", "colour": "colour"}

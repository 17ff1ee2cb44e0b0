"""Learned rankers, and colour."""

MODULES = {"perceptual": "classical", "perceptual-deep": "deep", "colour": "colour"}
SIDE = 384  # of the squares that the classical statistics describe

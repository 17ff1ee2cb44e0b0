"""The default ranker, which sees colour, contrast and pattern."""

MODULES = {"look": "feature"}
SIDE = 224

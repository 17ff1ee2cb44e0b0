"""Energies of filter banks, and steerable pyramid statistics."""

MODULES = {"mr8": "mr8"}

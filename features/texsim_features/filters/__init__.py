"""Energies of filter banks, and steerable pyramid statistics."""

MODULES: dict[str, str] = {}

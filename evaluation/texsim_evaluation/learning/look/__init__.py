"""Fits the shipped model of `look`."""

"""Learned rankers, and colour."""

MODULES: dict[str, str] = {}

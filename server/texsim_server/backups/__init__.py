"""Whole collections as one file, written and read through any store."""

"""Procedural textures for the demo. Each pattern is a function of a random generator."""

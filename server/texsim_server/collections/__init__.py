"""A collection: its textures, the spaces of its features, and what can be done with them."""

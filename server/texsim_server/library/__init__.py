"""Work on many textures at once: counts, changes by filter, catalogues and duplicates."""

"""Every change to textures: ingests, updates, renames and deletions."""

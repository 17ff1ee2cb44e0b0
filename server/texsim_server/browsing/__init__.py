"""What a person needs to look through a collection: previews and the map."""

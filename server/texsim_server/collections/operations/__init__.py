"""Long work on a collection: updates, upgrades, training and its undoing."""

"""Where everything is kept. All else derives from the store and can be deleted."""

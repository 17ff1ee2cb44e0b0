"""Which changes to a library fire a monitor."""

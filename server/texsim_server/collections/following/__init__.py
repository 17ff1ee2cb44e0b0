"""The follower of the change log, and the snapshots that it keeps for searches."""

"""The store of a data folder."""

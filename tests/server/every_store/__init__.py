"""The tests in this folder run on SQLite, Redis and Redis Cluster."""

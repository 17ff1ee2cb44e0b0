"""The store that replicas share, on Redis or Redis Cluster. Needs the `cluster` extra."""

"""Search beside its peers: `python -m benchmarks.search --help`."""

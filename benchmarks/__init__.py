"""Timings and quality figures. Run each from the checkout: `python -m benchmarks.NAME`."""

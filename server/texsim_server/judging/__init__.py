"""Experiments that collect people's judgements: free grouping and pair-of-pairs."""

"""Ground truths, evaluations and monitors."""

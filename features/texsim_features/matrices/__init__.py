"""Statistics of grey-level matrices and histograms."""

MODULES: dict[str, str] = {}

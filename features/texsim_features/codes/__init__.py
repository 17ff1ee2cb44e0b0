"""Local binary codes and related histograms."""

MODULES: dict[str, str] = {}

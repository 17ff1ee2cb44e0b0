"""Features of traced contours."""

MODULES: dict[str, str] = {}

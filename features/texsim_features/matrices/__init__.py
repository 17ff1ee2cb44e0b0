"""Statistics of grey-level matrices and histograms."""

MODULES = {
    "glh": "first_order",
    "glcm": "haralick",
    "gladh": "sums_and_differences",
    "glsdh": "sums_and_differences",
    "glsh": "sums_and_differences",
    "glsdsh": "sums_and_differences",
    "glrlm": "runs_and_gaps",
    "glglm": "runs_and_gaps",
    "srdm": "surround",
}

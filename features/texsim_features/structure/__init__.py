"""Autocorrelation, fractal dimension and integral transforms."""

MODULES = {
    "acf": "acf",
    "cvm": "cvm",
    "msa": "msa",
    "trace-transform": "trace_transform",
    "fractal-dimension": "fractal_dimension",
}

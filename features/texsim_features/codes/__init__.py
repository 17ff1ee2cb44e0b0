"""Local binary codes and related histograms."""

MODULES = {
    "lbp-basic": "basic",
    "lbp-df": "circular",
    "lbp-riu2": "circular",
    "var": "circular",
    "lbp-riu2-var": "circular",
    "lbp-hf": "circular",
    "ldp": "derivative",
    "ldp-se": "derivative",
    "ri-lpq": "phase",
    "sac": "centre_symmetric",
    "svr": "centre_symmetric",
    "srac": "centre_symmetric",
}

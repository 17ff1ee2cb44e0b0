"""Published figures on Pertex.

Sources: Dong, "Perceptual Texture Similarity Estimation" (PhD thesis, Heriot-Watt University,
2014), and Dong, Dong, Wang and Chantler, "Perceptual Texture Retrieval Using Spatial
Distributions of Textons".
"""

TEXTURES = 334
RESOLUTIONS = ("1024", "512", "256", "128", "64", "multi")

# The thesis's table B.2: per cent agreement with 1,000 pair-of-pairs trials derived from the
# similarity matrix, at each resolution.
AGREEMENT = {
    "acf": (52.3, 51.3, 53.4, 53.1, 52.3, 53.2),
    "cvm": (55.8, 56.1, 57.3, 58.3, 52.5, 54.7),
    "dct": (51.6, 51.1, 51.7, 49.1, 57.2, 52.9),
    "eigenfilter": (53.3, 51.4, 51.5, 53.8, 51.8, 52.6),
    "fractal-dimension": (51.2, 50.1, 51.6, 50.8, 49.5, 51.7),
    "gabor-bovik": (49.0, 48.5, 50.4, 52.7, 52.6, 51.7),
    "gabor-energy": (55.3, 50.7, 55.9, 58.7, 53.1, 53.9),
    "gabor-jf-fd": (53.3, 54.5, 56.2, 56.0, 50.0, 53.3),
    "gabor-jf-sd": (50.4, 49.9, 51.9, 52.8, 57.6, 51.3),
    "gabor-mm": (50.8, 53.6, 56.6, 58.6, 52.5, 51.8),
    "gdir-canny": (52.1, 52.1, 55.8, 57.6, 56.7, 55.0),
    "gdir-sobel": (52.1, 52.5, 51.7, 55.9, 56.2, 53.5),
    "gladh": (52.3, 53.5, 55.0, 54.5, 56.2, 56.5),
    "glcm": (51.0, 55.7, 54.5, 54.2, 48.7, 54.8),
    "glglm": (56.2, 55.0, 55.3, 53.3, 51.1, 56.9),
    "glh": (51.2, 52.0, 53.4, 51.6, 49.8, 53.4),
    "glrlm": (52.1, 54.2, 54.1, 54.7, 52.5, 52.8),
    "glsdh": (54.5, 55.9, 54.2, 55.5, 54.7, 56.3),
    "glsdsh": (50.8, 53.5, 53.3, 54.8, 57.0, 55.2),
    "glsh": (50.8, 53.5, 53.3, 54.8, 57.0, 55.2),
    "gmag-canny": (51.4, 53.9, 55.3, 54.0, 53.9, 55.8),
    "gmag-gdir-canny": (52.8, 54.3, 56.7, 57.1, 56.4, 55.3),
    "gmag-gdir-sobel": (49.9, 52.2, 54.4, 55.7, 56.9, 55.9),
    "gmag-sobel": (53.6, 51.6, 53.8, 54.7, 54.8, 55.3),
    "gmrf": (50.7, 49.7, 51.0, 51.3, 54.7, 51.2),
    "jscw": (55.5, 54.7, 54.9, 49.7, 46.5, 53.3),
    "laws": (53.5, 52.0, 51.8, 53.5, 54.2, 54.1),
    "lbp-basic": (52.6, 54.1, 54.1, 53.7, 58.2, 54.9),
    "lbp-df": (51.8, 52.9, 53.2, 53.1, 57.8, 54.2),
    "lbp-hf": (54.4, 56.4, 53.8, 59.0, 57.2, 56.3),
    "lbp-riu2": (51.2, 53.9, 50.4, 55.7, 56.0, 53.1),
    "lbp-riu2-var": (51.8, 51.4, 54.2, 55.4, 51.1, 54.5),
    "ldp": (53.9, 52.9, 53.2, 51.8, 58.9, 53.6),
    "ldp-se": (54.4, 54.0, 53.8, 52.1, 58.5, 53.6),
    "lm": (53.6, 52.9, 58.3, 58.8, 54.8, 56.0),
    "mr8": (52.7, 53.5, 53.1, 55.6, 53.6, 55.7),
    "mrsar": (55.9, 57.8, 58.0, 58.0, 60.7, 60.0),
    "msa": (50.1, 50.5, 51.1, 53.9, 54.3, 50.1),
    "rfs": (52.1, 53.6, 53.3, 58.0, 56.5, 56.2),
    "ri-lpq": (50.2, 49.4, 50.8, 58.5, 54.0, 54.0),
    "ring-wedge": (57.4, 53.4, 50.7, 55.8, 58.7, 56.1),
    "sac": (53.1, 55.8, 54.3, 51.2, 54.5, 53.4),
    "schmid": (50.8, 49.4, 50.4, 54.2, 51.3, 52.2),
    "srac": (51.6, 55.2, 53.3, 52.6, 54.5, 52.6),
    "srdm": (50.3, 51.1, 58.4, 54.2, 52.5, 53.5),
    "svr": (52.8, 49.8, 49.6, 50.8, 51.0, 49.3),
    "trace-transform": (54.5, 54.4, 53.5, 54.1, 55.1, 54.5),
    "var": (52.8, 50.8, 56.3, 55.1, 50.3, 53.7),
    "vz-mr8": (51.3, 51.2, 51.5, 56.8, 53.6, 53.5),
    "vz-mrf": (51.1, 51.1, 52.1, 50.5, 56.0, 52.1),
    "vz-neighbourhood": (51.4, 50.4, 51.9, 51.1, 55.7, 51.7),
}

# The thesis's table 6.1: the best set at each resolution, and its score. The table's "LBPBF" is no
# set of the thesis; it is read as LBPHF, which chapter 9 counts among the five best.
_PATCH, _MRF, _LBP, _SAR = "vz-neighbourhood", "vz-mrf", "lbp-basic", "mrsar"
BEST = {
    "g@10": ((_PATCH, _MRF, _MRF, _LBP, _LBP, "lbp-hf"), (0.21, 0.21, 0.20, 0.20, 0.16, 0.23)),
    "m@10": ((_PATCH, _MRF, _MRF, _LBP, _LBP, _LBP), (0.19, 0.20, 0.19, 0.18, 0.13, 0.20)),
    "g@20": ((_PATCH, _MRF, _SAR, _LBP, _LBP, _SAR), (0.25, 0.25, 0.24, 0.24, 0.20, 0.28)),
    "m@20": ((_PATCH, _MRF, _MRF, _LBP, _LBP, "lbp-hf"), (0.20, 0.21, 0.20, 0.20, 0.15, 0.22)),
    "g@40": ((_PATCH, _MRF, _SAR, _SAR, _SAR, _SAR), (0.30, 0.30, 0.32, 0.32, 0.28, 0.36)),
    "m@40": ((_PATCH, _MRF, _MRF, _LBP, _LBP, _SAR), (0.22, 0.23, 0.22, 0.22, 0.18, 0.25)),
    "g@60": (("ring-wedge", "rfs", _SAR, _SAR, _SAR, _SAR), (0.35, 0.36, 0.38, 0.38, 0.34, 0.41)),
    "m@60": ((_PATCH, _MRF, _SAR, _LBP, _SAR, _SAR), (0.24, 0.25, 0.24, 0.24, 0.20, 0.27)),
}

# The paper's table 1, which is multi-resolution.
SDOT = {"g@10": 0.24, "g@20": 0.30, "g@40": 0.37, "g@60": 0.43}
SDOT |= {"m@10": 0.21, "m@20": 0.23, "m@40": 0.26, "m@60": 0.28}


def figures(feature: str, resolution: str) -> dict[str, float]:
    """All that was published for a set at its defaults, by measure, each from 0 to 1."""
    if (feature, resolution) == ("sdot", "multi"):
        return dict(SDOT)
    column = RESOLUTIONS.index(resolution)
    found = {
        name: scores[column] for name, (sets, scores) in BEST.items() if sets[column] == feature
    }
    if feature in AGREEMENT:
        found["agreement"] = round(AGREEMENT[feature][column] / 100, 3)
    return found

"""Texton histograms and aura matrices."""

MODULES = {
    "sdot": "sdot",
    "mrsar-am": "sdot",
    "nbrhd-am": "vz",
    "vz-mr8": "vz",
    "vz-neighbourhood": "vz",
    "vz-mrf": "vz",
    "glam": "glam",
}

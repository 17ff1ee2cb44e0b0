"""Extraction cost on one thread: `python -m benchmarks.extraction [FEATURE...]`.

Each figure is processor time for all five levels of a decoded image, pyramid included, as a
multiple of one scikit-image LBP call on that image at its working size. `a+b` times features
together on one picture.
"""

import argparse
from functools import partial
from statistics import median

import cv2
import numpy as np
import skimage.data
from threadpoolctl import threadpool_limits

from benchmarks.timing import cpu_seconds, lbp_call, pertex_images
from texsim_features import Feature, Picture, decode
from texsim_features.picture import resized

MAIN_FEATURES = ["lbp-basic", "mrsar", "sdocs", "sdot"]


def image_sets():
    pertex = [decode(path) for path in pertex_images()[::42]]
    photographs = [skimage.data.brick(), skimage.data.grass(), skimage.data.gravel()]
    return {
        "Pertex, 1024 x 1024": pertex,
        "Photographs, 256 x 256": [resized(image, 256) for image in photographs],
        "Pertex crops, 600 x 1000": [image[:600, :1000].copy() for image in pertex[:3]],
        "Pertex mosaic, 2048 x 4096": [np.block([pertex[:4], pertex[4:]])],
    }


def extract(features, image):
    picture = Picture(image, size=min(image.shape))
    return [feature.extract(picture) for feature in features]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", default=MAIN_FEATURES)
    specs = parser.parse_args().features
    groups = [[Feature.parse(part) for part in spec.split("+")] for spec in specs]
    cv2.setNumThreads(1)
    threadpool_limits(1)

    print("| Images | LBP call |", " | ".join(f"`{spec}`" for spec in specs), "|")
    print("|---" * (len(specs) + 2) + "|")
    for name, images in image_sets().items():
        units = [lbp_call(image) for image in images]
        cells = [name, f"{1000 * median(units):.0f} ms"]
        for group in groups:
            times = [cpu_seconds(partial(extract, group, image)) for image in images]
            cells.append(f"{median(np.divide(times, units)):.3f} ({1000 * median(times):.1f} ms)")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

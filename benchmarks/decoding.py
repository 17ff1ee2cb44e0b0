"""Decoding beside Pillow and OpenCV, and what decoding a large JPEG small saves."""

import io
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage import data

from benchmarks.timing import cpu_seconds, pertex_images
from texsim_features import DEFAULT_SIZE, Feature, decode
from texsim_features.feature import picture_for


def saved(pixels: NDArray[np.uint8], kind: str) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, quality=90)
    return file.getvalue()


def by_pillow(content: bytes) -> object:
    return np.asarray(Image.open(io.BytesIO(content)))


def by_opencv(content: bytes) -> object:
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)


def main() -> None:
    cv2.setNumThreads(1)
    colour = np.tile(data.immunohistochemistry(), (2, 2, 1))
    samples = {
        "grey PNG": pertex_images()[0].read_bytes(),
        "RGB PNG": saved(colour, "PNG"),
        "RGB JPEG": saved(colour, "JPEG"),
    }
    print("1024 x 1024: texsim, Pillow, OpenCV (ms)")
    for name, content in samples.items():
        times = [cpu_seconds(partial(read, content), 9) for read in (decode, by_pillow, by_opencv)]
        print(name, *(f"{1000 * seconds:.1f}" for seconds in times), sep="\t")

    features = [Feature.parse(name) for name in ("look", "perceptual", "colour")]
    print("JPEG: whole by OpenCV, whole by texsim, as the default features need it (ms)")
    for name, (down, across) in {"4032 x 3024": (3024, 4032), "4096 x 4096": (4096, 4096)}.items():
        content = saved(np.tile(colour, (4, 4, 1))[:down, :across], "JPEG")
        readers = (by_opencv, decode, partial(picture_for, features, size=DEFAULT_SIZE))
        times = [cpu_seconds(partial(read, content), 5) for read in readers]
        print(name, *(f"{1000 * seconds:.0f}" for seconds in times), sep="\t")


if __name__ == "__main__":
    main()

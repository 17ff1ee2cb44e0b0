"""The default feature: fast classical statistics, mapped by a model fitted to people's judgements."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from texsim_features.definition import FeatureSet, Learning, Model
from texsim_features.picture import Picture, resized
from texsim_features.vectors import Floats

SIDE = 256


def statistics(picture: Picture) -> Floats:
    pixels = resized(picture.pixels, SIDE).astype(np.float32)
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    top, left = (np.array(grey.shape) - SIDE) // 2
    grey = grey[top : top + SIDE, left : left + SIDE]
    z = (grey - grey.mean()) / (grey.std() + 1e-3 * abs(grey.mean()) + 1e-12)
    power = np.abs(np.fft.rfft2(z * np.outer(*[np.hanning(SIDE)] * 2))).ravel() / SIDE
    fy, fx = np.meshgrid(np.fft.fftfreq(SIDE), np.fft.rfftfreq(SIDE), indexing="ij")
    ring = np.clip(-1.5 * np.log2(2 * np.hypot(fy, fx) + 1e-9), 0, 7).astype(int)
    cell = (ring * 8 + np.round(np.arctan2(fy, fx) * 8 / np.pi).astype(int) % 8).ravel()
    moments = [np.bincount(cell, power**p) / np.bincount(cell) for p in (1, 2)]
    first, second = np.log(np.array(moments) + 1e-4)
    return np.concatenate([first, second - 2 * first], dtype=np.float32)


def describe(picture: Picture, model: Model) -> Floats:
    x = (statistics(picture) - model["mean"]) / model["scale"]
    kernel = np.exp(-0.5 * np.mean((model["centres"] - x) ** 2, axis=1))
    return np.concatenate([kernel @ model["weights"], 0.01 * x], dtype=np.float32)


@cache
def shipped() -> Model:
    with np.load(Path(__file__).with_name("perceptual.npz")) as arrays:
        return dict(arrays)


PERCEPTUAL = FeatureSet(
    summary="Fast texture statistics, mapped by a model fitted to people's judgements",
    source="This project; the model is fitted to Pertex (Clarke et al., 2011)",
    metric="euclidean",
    describe=describe,
    per_level=False,
    learning=Learning(shipped=shipped, sample=statistics),
)

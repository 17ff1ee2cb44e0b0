"""DINOv2 (Oquab et al. 2023), a vision transformer over patches of 14 x 14 pixels."""

import threading
from functools import cache, lru_cache
from math import isqrt

import cv2
import numpy as np

from texsim_features.networks.graph import FUSED, IMAGENET_DEVIATION, IMAGENET_MEAN, Graph
from texsim_features.networks.weights import Tensors, Weights
from texsim_numerics.vectors import Floats

SMALL = Weights(
    "facebook/dinov2-small", "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
)
PATCH = 14
HEAD_WIDTH = 64
EPSILON = 1e-6
# Without VNNI, x86 sums two products of a byte and a weight in 16 bits, which larger ones overflow.
LARGEST_INT8_WEIGHT = 64

_loading = threading.Lock()


class Dinov2:
    """Gives the tokens after `blocks`, counted from 1, and runs no block beyond them."""

    def __init__(self, tensors: Tensors, blocks: tuple[int, ...], int8: bool = False) -> None:
        self._int8 = int8
        self._positions = tensors["embeddings.position_embeddings"][0]
        self._class_token = tensors["embeddings.cls_token"][0]
        self._patch_bias = tensors["embeddings.patch_embeddings.projection.bias"]
        self._offsets = lru_cache(maxsize=16)(self._token_offsets)
        self.final_scale = tensors["layernorm.weight"]
        self.final_shift = tensors["layernorm.bias"]

        builder = _Builder(tensors, int8)
        states = [builder.embedding()]
        for index in range(max(blocks)):
            states.append(builder.block(states[-1], f"encoder.layer.{index}"))
        self._session = builder.graph.session([builder.normalised(states[n]) for n in blocks])

    def tokens(self, images: Floats) -> Floats:
        """Tokens, as (image, block, token, channel), of RGB images (image, row, column, 3) in 0..1.

        The class token comes first, then the patches row by row. Each has mean 0 and variance 1;
        the published output is the last block's, times `final_scale`, plus `final_shift`.
        """
        offsets = self._offsets(images.shape[1] // PATCH, images.shape[2] // PATCH)
        # One at a time: int8 scales by a whole batch's range, so its images would affect each other.
        inputs = ({"patches": _patches(image), "offsets": offsets} for image in images)
        return np.stack([np.concatenate(self._session.run(one)) for one in inputs])

    def _token_offsets(self, rows: int, columns: int) -> Floats:
        """What is added to each projected patch: chiefly its position, scaled to this grid."""
        side = isqrt(len(self._positions) - 1)
        grid = self._positions[1:].reshape(side, side, -1)
        grid = np.tensordot(_bicubic(side, rows), grid, axes=1)
        grid = _bicubic(side, columns) @ grid
        patches = grid.reshape(rows * columns, -1) + self._patch_bias
        return np.concatenate([self._class_token + self._positions[:1], patches])


def dinov2(blocks: tuple[int, ...], int8: bool = False) -> Dinov2:
    """DINOv2-small, loaded once. It has 12 blocks of 384 channels."""
    with _loading:
        return _loaded(blocks, int8)


@cache
def _loaded(blocks: tuple[int, ...], int8: bool) -> Dinov2:
    return Dinov2(SMALL.load(), blocks, int8)


def _bicubic(old: int, new: int) -> Floats:
    """The matrix that resamples `old` values to `new`."""
    identity = np.eye(old, dtype=np.float32)
    return np.asarray(cv2.resize(identity, (old, new), interpolation=cv2.INTER_CUBIC), np.float32)


def _patches(image: Floats) -> Floats:
    """One row a patch, after a row of zeros in the class token's place."""
    rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
    whole = image[: rows * PATCH, : columns * PATCH].reshape(rows, PATCH, columns, PATCH * 3)
    patches = np.zeros((1, 1 + rows * columns, PATCH * PATCH * 3), np.float32)
    patches[0, 1:] = whole.swapaxes(1, 2).reshape(rows * columns, -1)
    patches[0, 1:] -= np.tile(IMAGENET_MEAN, PATCH * PATCH)
    return patches


class _Builder:
    def __init__(self, tensors: Tensors, int8: bool) -> None:
        self.graph = Graph()
        self._tensors = tensors
        self._int8 = int8
        self._width = len(tensors["layernorm.weight"])

    def embedding(self) -> str:
        kernels = self._tensors["embeddings.patch_embeddings.projection.weight"]
        kernels = kernels.transpose(0, 2, 3, 1) / IMAGENET_DEVIATION
        patches = self.graph.input("patches", [1, "tokens", PATCH * PATCH * 3])
        projected = self.graph.add("MatMul", patches, kernels.reshape(self._width, -1).T)
        return self.graph.add(
            "Add", projected, self.graph.input("offsets", ["tokens", self._width])
        )

    def block(self, tokens: str, name: str) -> str:
        add = self.graph.add
        normed = self._layer_norm(tokens, f"{name}.norm1")
        query, key, value = (
            self._linear(normed, f"{name}.attention.attention.{part}")
            for part in ("query", "key", "value")
        )
        heads = self._width // HEAD_WIDTH
        attended = add("MultiHeadAttention", query, key, value, num_heads=heads, domain=FUSED)
        scale = self._tensors[f"{name}.layer_scale1.lambda1"]
        tokens = add("Add", tokens, self._linear(attended, f"{name}.attention.output.dense", scale))

        normed = self._layer_norm(tokens, f"{name}.norm2")
        hidden = add("Gelu", self._linear(normed, f"{name}.mlp.fc1"), domain=FUSED)
        scale = self._tensors[f"{name}.layer_scale2.lambda1"]
        return add("Add", tokens, self._linear(hidden, f"{name}.mlp.fc2", scale))

    def normalised(self, tokens: str) -> str:
        ones = np.ones(self._width, np.float32)
        return self.graph.add("LayerNormalization", tokens, ones, epsilon=EPSILON)

    def _layer_norm(self, tokens: str, name: str) -> str:
        scale, shift = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
        return self.graph.add("LayerNormalization", tokens, scale, shift, epsilon=EPSILON)

    def _linear(self, tokens: str, name: str, scale: Floats | float = 1.0) -> str:
        matrix = self._tensors[f"{name}.weight"].T * scale
        bias = self._tensors[f"{name}.bias"] * scale
        if not self._int8:
            return self.graph.add("Add", self.graph.add("MatMul", tokens, matrix), bias)
        steps = np.abs(matrix).max(axis=0) / LARGEST_INT8_WEIGHT
        rounded = np.rint(matrix / steps).astype(np.int8)
        return self.graph.add(
            "DynamicQuantizeMatMul", tokens, rounded, steps, "", bias, domain=FUSED
        )

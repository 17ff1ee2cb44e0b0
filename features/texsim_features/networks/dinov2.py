"""DINOv2 (Oquab et al. 2023), a vision transformer over patches of 14 x 14 pixels."""

import threading
from functools import cache, lru_cache
from math import isqrt

import cv2
import numpy as np
import scipy.fft
import scipy.linalg

from texsim_features.networks.graph import FUSED, IMAGENET_DEVIATION, IMAGENET_MEAN, Graph
from texsim_features.networks.weights import Tensors, Weights
from texsim_numerics.vectors import Floats

SMALL = Weights(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    digest="3a697b872089933d345fd71087af86e85ff31886cf1e2654763dc1884ef2af27",
    variable="TEXSIM_BACKBONE",
)
PATCH = 14
HEAD_WIDTH = 64
EPSILON = 1e-6
# Without VNNI, x86 sums two products of a byte and a weight in 16 bits, which larger ones overflow.
LARGEST_INT8_WEIGHT = 64
MIXED_CHANNELS = 32

_loading = threading.Lock()


class Dinov2:
    """Gives the tokens after `blocks`, counted from 1, and runs no block beyond them.

    `epsilon` is added to a token's variance when it is normalised for output.
    """

    def __init__(
        self,
        tensors: Tensors,
        blocks: tuple[int, ...],
        int8: bool = False,
        epsilon: float = EPSILON,
    ) -> None:
        self._positions = tensors["embeddings.position_embeddings"][0]
        self._class_token = tensors["embeddings.cls_token"][0]
        self._patch_bias = tensors["embeddings.patch_embeddings.projection.bias"]
        self._offsets = lru_cache(maxsize=16)(self._token_offsets)
        self.final_scale = tensors["layernorm.weight"]
        self.final_shift = tensors["layernorm.bias"]

        builder = _Builder(tensors, int8)
        self._rotation = builder.rotation
        states = [builder.embedding()]
        for index in range(max(blocks)):
            states.append(builder.block(states[-1], f"encoder.layer.{index}"))
        outputs = [builder.normalised(states[block], epsilon) for block in blocks]
        self._session = builder.graph.session(outputs)

    def tokens(self, images: Floats) -> Floats:
        """Tokens, as (image, block, token, channel), of RGB images (image, row, column, 3) in 0..1.

        The class token comes first, then the patches row by row. Each has mean 0 and variance 1;
        the published output is the last block's, times `final_scale`, plus `final_shift`.
        """
        offsets = self._offsets(images.shape[1] // PATCH, images.shape[2] // PATCH)
        # One at a time: int8 scales by the range of a batch, whose images would affect each other.
        inputs = ({"patches": _patches(image), "offsets": offsets} for image in images)
        return np.stack([np.concatenate(self._session.run(one)) for one in inputs])

    def _token_offsets(self, rows: int, columns: int) -> Floats:
        """What is added to each projected patch: chiefly its position, scaled to this grid."""
        side = isqrt(len(self._positions) - 1)
        grid = self._positions[1:].reshape(side, side, -1)
        grid = np.tensordot(_bicubic(side, rows), grid, axes=1)
        grid = _bicubic(side, columns) @ grid
        patches = grid.reshape(rows * columns, -1) + self._patch_bias
        return np.concatenate([self._class_token + self._positions[:1], patches]) @ self._rotation


def dinov2(blocks: tuple[int, ...], int8: bool = False) -> Dinov2:
    """DINOv2-small, loaded once. It has 12 blocks of 384 channels."""
    with _loading:
        return _loaded(blocks, int8)


@cache
def _loaded(blocks: tuple[int, ...], int8: bool) -> Dinov2:
    return Dinov2(SMALL.load(), blocks, int8)


def block_count(tensors: Tensors) -> int:
    """How many blocks these weights have. 0 if they are not of the DINOv2 design built here."""
    if "embeddings.cls_token" not in tensors or "embeddings.register_tokens" in tensors:
        return 0
    return sum(name.endswith(".mlp.fc1.weight") for name in tensors)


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
    """Builds the network with its tokens centred and rotated, which leaves its results the same.

    A few channels are far larger than the rest, and would use up the range of int8. The rotation
    spreads them over all channels (as in QuaRot, Ashkboos et al. 2024). It costs nothing, being
    folded into the weights along with each layer normalisation's scale and shift.
    """

    def __init__(self, tensors: Tensors, int8: bool) -> None:
        self.graph = Graph()
        self._tensors = tensors
        self._int8 = int8
        self._width = len(tensors["layernorm.weight"])
        centring = np.eye(self._width, dtype=np.float32) - 1 / self._width
        self.rotation: Floats = scipy.fft.dct(centring, type=4, norm="ortho")

    def embedding(self) -> str:
        kernels = self._tensors["embeddings.patch_embeddings.projection.weight"]
        kernels = kernels.transpose(0, 2, 3, 1) / IMAGENET_DEVIATION
        matrix = kernels.reshape(self._width, -1).T @ self.rotation
        patches = self.graph.input("patches", [1, "tokens", PATCH * PATCH * 3])
        offsets = self.graph.input("offsets", ["tokens", self._width])
        return self.graph.add("Add", self.graph.add("MatMul", patches, matrix), offsets)

    def block(self, tokens: str, name: str) -> str:
        add = self.graph.add
        normed = self._unit_variance(tokens)
        query, key, value = (
            self._reading(normed, f"{name}.norm1", f"{name}.attention.attention.{part}")
            for part in ("query", "key", "value")
        )
        heads = self._width // HEAD_WIDTH
        attended = add("MultiHeadAttention", query, key, value, num_heads=heads, domain=FUSED)
        matrix, bias = self._writing(f"{name}.attention.output.dense", f"{name}.layer_scale1")
        tokens = add("Add", tokens, self._linear(attended, matrix, bias))

        hidden = self._reading(self._unit_variance(tokens), f"{name}.norm2", f"{name}.mlp.fc1")
        hidden = add("Gelu", hidden, domain=FUSED)
        matrix, bias = self._writing(f"{name}.mlp.fc2", f"{name}.layer_scale2")
        if self._int8:
            hidden, matrix = self._mixed(hidden, matrix)
        return add("Add", tokens, self._linear(hidden, matrix, bias))

    def normalised(self, tokens: str, epsilon: float) -> str:
        """Layer normalised, and rotated back."""
        return self.graph.add("MatMul", self._unit_variance(tokens, epsilon), self.rotation.T)

    def _unit_variance(self, tokens: str, epsilon: float = EPSILON) -> str:
        ones = np.ones(self._width, np.float32)
        return self.graph.add("SimplifiedLayerNormalization", tokens, ones, epsilon=epsilon)

    def _reading(self, normed: str, norm: str, layer: str) -> str:
        """A linear layer that follows a layer normalisation."""
        weight = self._tensors[f"{layer}.weight"]
        bias = self._tensors[f"{layer}.bias"] + weight @ self._tensors[f"{norm}.bias"]
        matrix = (weight * self._tensors[f"{norm}.weight"]) @ self.rotation
        return self._linear(normed, matrix.T, bias)

    def _writing(self, layer: str, layer_scale: str) -> tuple[Floats, Floats]:
        """The matrix and bias of a layer whose result is scaled, to be added to the tokens."""
        rotation = self._tensors[f"{layer_scale}.lambda1"][:, None] * self.rotation
        matrix = self._tensors[f"{layer}.weight"].T @ rotation
        return matrix, self._tensors[f"{layer}.bias"] @ rotation

    def _mixed(self, hidden: str, matrix: Floats) -> tuple[str, Floats]:
        """Spread the activation's peaks over groups of channels, and undo that in the matrix."""
        add = self.graph.add
        mixing = scipy.linalg.hadamard(MIXED_CHANNELS, np.float32) / MIXED_CHANNELS**0.5
        groups = add("Reshape", hidden, np.array([-1, MIXED_CHANNELS]))
        mixed = add("Reshape", add("MatMul", groups, mixing), np.array([1, -1, len(matrix)]))
        unmixing = mixing @ matrix.reshape(-1, MIXED_CHANNELS, self._width)
        return mixed, unmixing.reshape(matrix.shape)

    def _linear(self, values: str, matrix: Floats, bias: Floats) -> str:
        if not self._int8:
            return self.graph.add("Add", self.graph.add("MatMul", values, matrix), bias)
        steps = np.abs(matrix).max(axis=0) / LARGEST_INT8_WEIGHT
        rounded = np.rint(matrix / steps).astype(np.int8)
        return self.graph.add(
            "DynamicQuantizeMatMul", values, rounded, steps, "", bias, domain=FUSED
        )

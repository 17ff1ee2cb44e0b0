"""MobileNetV3-Large (Howard et al. 2019), read for the statistics of its depthwise stages."""

import threading
from functools import cache
from typing import NamedTuple

import numpy as np

from texsim_features.networks.graph import IMAGENET_DEVIATION, IMAGENET_MEAN, Graph
from texsim_features.networks.weights import Tensors, Weights
from texsim_numerics.vectors import Floats

LARGE = Weights(
    repository="timm/mobilenetv3_large_100.ra_in1k",
    revision="96f46a1c52932f27492dff66c72378eb99b443a7",
    digest="a877d9ca3b9ff390ffdf3e600082245408eb3b4e1582fb5ae8bd2afca289af17",
    variable="TEXSIM_MOBILENET",
)
# ONNX Runtime's fast convolutions need whole vectors of channels, so ours are padded with zeros.
CHANNEL_MULTIPLE = 16


class Block(NamedTuple):
    name: str
    stride: int
    activation: str


BLOCKS = (
    Block("blocks.0.0", 1, "Relu"),
    Block("blocks.1.0", 2, "Relu"),
    Block("blocks.1.1", 1, "Relu"),
    Block("blocks.2.0", 2, "Relu"),
    Block("blocks.2.1", 1, "Relu"),
    Block("blocks.2.2", 1, "Relu"),
    Block("blocks.3.0", 2, "HardSwish"),
    Block("blocks.3.1", 1, "HardSwish"),
    Block("blocks.3.2", 1, "HardSwish"),
    Block("blocks.3.3", 1, "HardSwish"),
    Block("blocks.4.0", 1, "HardSwish"),
    Block("blocks.4.1", 1, "HardSwish"),
    Block("blocks.5.0", 2, "HardSwish"),
    Block("blocks.5.1", 1, "HardSwish"),
    Block("blocks.5.2", 1, "HardSwish"),
)

_loading = threading.Lock()


class MobileNet:
    """Runs the first `blocks` of the 15 blocks."""

    def __init__(self, tensors: Tensors, blocks: int = len(BLOCKS)) -> None:
        used = BLOCKS[:blocks]
        self._channels = [len(tensors[f"{block.name}.conv_dw.weight"]) for block in used]
        builder = _Builder(tensors)
        maps = builder.stem()
        for block in used:
            maps = builder.block(maps, block)
        self._session = builder.graph.session(builder.moments)

    def statistics(self, images: Floats) -> list[Floats]:
        """One array a block, of RGB images (image, row, column, 3) in 0..1.

        Each is (image, 2, channel): the mean and the standard deviation over the image, after the
        depthwise convolution's activation.
        """
        planes = np.array(images.transpose(0, 3, 1, 2), np.float32, order="C")
        planes -= IMAGENET_MEAN[:, None, None]
        # One at a time keeps the maps in the processor's cache.
        runs = [self._session.run({"image": image[None]}) for image in planes]
        moments = [np.concatenate(moment)[:, :, 0, 0] for moment in zip(*runs, strict=True)]
        statistics = []
        for mean, square, channels in zip(moments[::2], moments[1::2], self._channels, strict=True):
            deviation = np.sqrt(np.maximum(square - mean * mean, 0))
            statistics.append(np.stack([mean, deviation], axis=1)[:, :, :channels])
        return statistics


def mobilenet(blocks: int = len(BLOCKS)) -> MobileNet:
    """The network, loaded once."""
    with _loading:
        return _loaded(blocks)


@cache
def _loaded(blocks: int) -> MobileNet:
    return MobileNet(LARGE.load(), blocks)


class _Builder:
    def __init__(self, tensors: Tensors) -> None:
        self.graph = Graph()
        self.moments: list[str] = []  # each block's mean, then its mean square
        self._tensors = tensors

    def stem(self) -> str:
        image = self.graph.input("image", [1, 3, "rows", "columns"])
        kernels, bias = self._folded("conv_stem", "bn1")
        kernels /= IMAGENET_DEVIATION[:, None, None]
        maps = self.graph.add("Conv", image, kernels, bias, strides=[2, 2], pads=[1] * 4)
        return self.graph.add("HardSwish", maps)

    def block(self, maps: str, block: Block) -> str:
        add, name = self.graph.add, block.name
        if f"{name}.conv_pwl.weight" in self._tensors:
            expansion = self._folded(f"{name}.conv_pw", f"{name}.bn1")
            expanded = add(block.activation, self._pointwise(maps, *expansion))
            depthwise = self._folded(f"{name}.conv_dw", f"{name}.bn2")
            projection = self._folded(f"{name}.conv_pwl", f"{name}.bn3")
            channels_in = expansion[0].shape[1]
        else:
            expanded = maps
            depthwise = self._folded(f"{name}.conv_dw", f"{name}.bn1")
            projection = self._folded(f"{name}.conv_pw", f"{name}.bn2")
            channels_in = len(depthwise[0])

        filtered = add(block.activation, self._depthwise(expanded, *depthwise, block.stride))
        mean = add("GlobalAveragePool", filtered)
        self.moments += [mean, add("GlobalAveragePool", add("Mul", filtered, filtered))]
        if f"{name}.se.conv_reduce.weight" in self._tensors:
            filtered = add("Mul", filtered, self._excitation(mean, f"{name}.se"))
        projected = self._pointwise(filtered, *projection)
        has_shortcut = block.stride == 1 and channels_in == len(projection[0])
        return add("Add", projected, maps) if has_shortcut else projected

    def _excitation(self, mean: str, name: str) -> str:
        reduce, expand = (
            (self._tensors[f"{name}.{layer}.weight"], self._tensors[f"{name}.{layer}.bias"])
            for layer in ("conv_reduce", "conv_expand")
        )
        reduced = self.graph.add("Relu", self._pointwise(mean, *reduce))
        return self.graph.add("HardSigmoid", self._pointwise(reduced, *expand), alpha=1 / 6)

    def _pointwise(self, maps: str, kernels: Floats, bias: Floats) -> str:
        return self.graph.add("Conv", maps, _padded(kernels, axes=2), _padded(bias))

    def _depthwise(self, maps: str, kernels: Floats, bias: Floats, stride: int) -> str:
        kernels, bias = _padded(kernels), _padded(bias)
        pads = [kernels.shape[-1] // 2] * 4
        return self.graph.add(
            "Conv", maps, kernels, bias, group=len(kernels), strides=[stride] * 2, pads=pads
        )

    def _folded(self, convolution: str, norm: str) -> tuple[Floats, Floats]:
        """The kernels and bias that do the work of a convolution and its batch normalisation."""
        tensors = self._tensors
        scale = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
        kernels = tensors[f"{convolution}.weight"] * scale[:, None, None, None]
        return kernels, tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * scale


def _padded(array: Floats, axes: int = 1) -> Floats:
    """Zeros added along the first `axes` axes, which count channels."""
    widths = [(0, -length % CHANNEL_MULTIPLE) for length in array.shape[:axes]]
    return np.pad(array, widths + [(0, 0)] * (array.ndim - axes))

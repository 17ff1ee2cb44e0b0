"""The graphs against torch, and the ways in which weights are found."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data
from safetensors.numpy import save_file

from texsim_features.networks.dinov2 import SMALL, dinov2
from texsim_features.networks.graph import IMAGENET_DEVIATION, IMAGENET_MEAN
from texsim_features.networks.mobilenet import LARGE, mobilenet
from texsim_features.networks.weights import WeightsError

NO_TORCH = "needs the reference extra"


def photographs(rows, columns):
    sources = skimage.data.chelsea(), np.dstack([skimage.data.brick()] * 3)
    small = [cv2.resize(each, (columns, rows), interpolation=cv2.INTER_AREA) for each in sources]
    return np.array(small, np.float32) / 255


def for_torch(images):
    torch = pytest.importorskip("torch", reason=NO_TORCH)
    return torch.from_numpy((images - IMAGENET_MEAN) / IMAGENET_DEVIATION).permute(0, 3, 1, 2)


@pytest.mark.parametrize("shape", [(112, 112), (75, 170)])
def test_dinov2_gives_what_transformers_gives(shape):
    transformers = pytest.importorskip("transformers", reason=NO_TORCH)
    reference = transformers.AutoModel.from_pretrained(SMALL.repository).requires_grad_(False)
    images, network = photographs(*shape), dinov2((3, 12))
    expected = reference(for_torch(images), output_hidden_states=True)
    tokens = network.tokens(images)

    third = expected.hidden_states[3].numpy()
    third = (third - third.mean(-1, keepdims=True)) / np.sqrt(third.var(-1, keepdims=True) + 1e-6)
    np.testing.assert_allclose(tokens[:, 0], third, atol=2e-3)
    last = tokens[:, 1] * network.final_scale + network.final_shift
    np.testing.assert_allclose(last, expected.last_hidden_state.numpy(), atol=2e-3)


def test_int8_stays_close_to_float32():
    images = photographs(140, 140)
    exact, rough = (dinov2((3, 12), int8).tokens(images) for int8 in (False, True))
    for summary in (lambda tokens: tokens[:, :, 0], lambda tokens: tokens.mean(axis=2)):
        a, b = summary(exact), summary(rough)
        cosines = np.vecdot(a, b) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
        assert cosines.min() > 0.99


def test_a_result_depends_on_neither_its_batch_nor_other_threads():
    images, network = photographs(56, 56), dinov2((3, 12), int8=True)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(network.tokens, [images[:1], images[1:]] * 4))
    assert np.array_equal(np.concatenate(alone), np.concatenate([network.tokens(images)] * 4))


def plain_mobilenet(images):
    """The whole classifier, layer by layer: its depthwise maps, and its scores for ImageNet."""
    torch = pytest.importorskip("torch", reason=NO_TORCH)
    nn = torch.nn.functional
    weights = {name: torch.tensor(array) for name, array in LARGE.load().items()}

    def convolve(x, name, norm=None, stride=1):
        kernels, bias = weights[f"{name}.weight"], weights.get(f"{name}.bias")
        groups = x.shape[1] // kernels.shape[1]
        x = nn.conv2d(x, kernels, bias, stride, kernels.shape[-1] // 2, groups=groups)
        parts = "running_mean", "running_var", "weight", "bias"
        return nn.batch_norm(x, *(weights[f"{norm}.{part}"] for part in parts)) if norm else x

    x = nn.hardswish(convolve(for_torch(images), "conv_stem", "bn1", 2))
    maps = [nn.relu(convolve(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1"))]
    x = x + convolve(maps[0], "blocks.0.0.conv_pw", "blocks.0.0.bn2")
    for stage, (count, stride) in enumerate([(2, 2), (3, 2), (4, 2), (2, 1), (3, 2)], 1):
        activation = nn.relu if stage < 3 else nn.hardswish
        for index in range(count):
            name = f"blocks.{stage}.{index}"
            y = activation(convolve(x, f"{name}.conv_pw", f"{name}.bn1"))
            y = activation(convolve(y, f"{name}.conv_dw", f"{name}.bn2", 1 if index else stride))
            maps.append(y)
            if stage in (2, 4, 5):
                reduced = nn.relu(convolve(y.mean((2, 3), keepdim=True), f"{name}.se.conv_reduce"))
                y = y * nn.hardsigmoid(convolve(reduced, f"{name}.se.conv_expand"))
            y = convolve(y, f"{name}.conv_pwl", f"{name}.bn3")
            x = x + y if index else y
    x = nn.hardswish(convolve(x, "blocks.6.0.conv", "blocks.6.0.bn1")).mean((2, 3), keepdim=True)
    x = nn.hardswish(convolve(x, "conv_head")).flatten(1)
    scores = nn.linear(x, weights["classifier.weight"], weights["classifier.bias"])
    return [each.numpy() for each in maps], scores.numpy()


def test_mobilenet_gives_the_statistics_of_a_plain_one_that_knows_a_cat():
    images = photographs(201, 250)
    maps, scores = plain_mobilenet(images)
    assert 281 <= scores[0].argmax() <= 285  # ImageNet's house cats
    for blocks in 4, 15:
        for found, expected in zip(
            mobilenet(blocks).statistics(images), maps[:blocks], strict=True
        ):
            np.testing.assert_allclose(found[:, 0], expected.mean(axis=(2, 3)), atol=1e-3)
            np.testing.assert_allclose(found[:, 1], expected.std(axis=(2, 3)), atol=2e-2)


def test_a_folder_must_hold_the_pinned_weights(tmp_path, monkeypatch):
    tensors, file = LARGE.load(), tmp_path / "model.safetensors"
    monkeypatch.setenv(LARGE.variable, str(tmp_path))
    with pytest.raises(WeightsError, match=f"cannot be read.*{LARGE.variable}"):
        LARGE.load()
    save_file(tensors, file)
    assert LARGE.load().keys() == tensors.keys()
    save_file(tensors | {"bn1.bias": tensors["bn1.bias"] + 1}, file)
    with pytest.raises(WeightsError, match="other weights"):
        LARGE.load()
    file.write_bytes(file.read_bytes()[:100_000])
    with pytest.raises(WeightsError, match="cannot be read"):
        LARGE.load()


def test_fetched_weights_are_checked_too():
    with pytest.raises(WeightsError, match=r"other weights\. Delete it"):
        replace(LARGE, digest="0" * 64).load()


def load_without_a_hub(**variables):
    script = "from texsim_features.networks.mobilenet import mobilenet; mobilenet(1)"
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        variables["HF_ENDPOINT"] = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        environment = {**os.environ, **variables, "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", script]
        return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_cached_weights_need_no_hub():
    LARGE.load()
    done = load_without_a_hub()
    assert (done.returncode, done.stderr) == (0, "")


def test_without_a_hub_the_error_says_what_to_do(tmp_path):
    done = load_without_a_hub(HF_HUB_CACHE=str(tmp_path))
    assert f"set {LARGE.variable} to that folder, or choose the feature perceptual" in done.stderr
    assert "Retrying" not in done.stderr

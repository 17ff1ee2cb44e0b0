import io

import numpy as np
import pytest
from PIL import Image

from tests.servers import pattern, png
from texsim_client import Item, SuppliedFeature


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def coloured(shades, tint=(1, 0.8, 0.5)):
    return Image.fromarray((shades[..., None] * tint).astype(np.uint8))


def planks(seed):
    """The same joints, whatever the grain."""
    shades = 128 + (pattern(seed, 256) - 128.0) / 8
    shades[np.arange(256) % 64 < 5] = 20
    return coloured(shades)


def groups_of(found):
    return [[copy.id for copy in group.textures] for group in found.groups]


@pytest.fixture
def library(client):
    oak = coloured(pattern(1, 320)[:256])
    upright = Image.Exif()
    upright[0x0112] = 6
    heights = [(30_000 + pattern(seed, 128).astype(np.uint16) // 2) for seed in (5, 6)]
    images = {
        "oak": saved(oak, "PNG"),
        "oak again": saved(oak, "PNG"),
        "oak cropped": saved(oak.crop((24, 0, 318, 240)), "PNG"),
        "oak turned": saved(oak.resize((200, 160)).rotate(90, expand=True), "JPEG", exif=upright),
        "oak small": saved(oak.resize((100, 80)), "WEBP", quality=70),
        "oak in red": saved(coloured(pattern(1, 320)[:256], (1, 0.7, 0.5)), "PNG"),
        "oak darker": saved(coloured(0.9 * pattern(1, 320)[:256]), "PNG"),
        "floor": saved(planks(2), "PNG"),
        "floor jpeg": saved(planks(2), "JPEG", quality=70),
        "other floor": saved(planks(3), "PNG"),
        "heights": png(heights[0]),
        "other heights": png(heights[1]),
        "dot": png(np.zeros((1, 1), np.uint8)),
    }
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    items = [Item(id, image, {"of": id.split()[0]}, {"v": [0]}) for id, image in images.items()]
    results = client.ingest([*items, Item("no image", vectors={"v": [0]})])
    assert not [result for result in results if result.error]
    return client


@pytest.mark.parametrize("scanned_below", [0, 1000])
def test_copies_are_grouped_best_first_and_relatives_are_not(
    library, other, monkeypatch, scanned_below
):
    monkeypatch.setattr("texsim_features.copies.candidates.SCANNED_BELOW", scanned_below)
    found = library.find_duplicates()
    oaks = ["oak", "oak again", "oak cropped", "oak turned", "oak small"]
    assert groups_of(found) == [oaks, ["floor", "floor jpeg"]]
    copies = [(copy.width, copy.height, copy.identical) for copy in found.groups[0].textures]
    assert copies[:4] == [(320, 256, False), (320, 256, True), (294, 240, False), (200, 160, False)]
    assert (found.compared, found.skipped) == (13, 1)
    assert other.find_duplicates() == found


def test_duplicates_follow_filters_and_changed_images(library, other):
    assert groups_of(library.find_duplicates("of=floor")) == [["floor", "floor jpeg"]]
    assert library.find_duplicates("kind=floor").unknown_keys == ["kind"]
    library.ingest([Item("floor jpeg", saved(planks(3), "JPEG"), vectors={"v": [0]})])
    assert groups_of(other.find_duplicates("id*=floor")) == [["other floor", "floor jpeg"]]

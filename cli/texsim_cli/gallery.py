"""The demo's textures: procedural patterns and bundled photographs, with nothing to download."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from texsim_cli.patterns import made, natural, photographs
from texsim_cli.patterns.fields import Surface, rendered

VARIANTS = 8

PALETTES = {
    "oak": "4a2c14 a5733f e3bf88",
    "walnut": "1d0f08 5a3620 9c6c44",
    "cherry": "3a130a 93452a d98f5c",
    "pine": "8a5526 dcb277 f8e6bd",
    "sand": "4b3a26 c2a173 f6e7c6",
    "clay": "32150e b0593a f0b98d",
    "slate": "14181d 66727f d5dce2",
    "chalk": "3a3d44 b4b5b8 ffffff",
    "indigo": "0c1430 35548f d3def0",
    "lagoon": "06262e 1b8a91 c8f2e4",
    "moss": "13200f 5b7f36 d9e3a0",
    "plum": "220e26 8a3f72 f5cdd2",
    "ember": "2a0a0c c4372d fbc76a",
    "ochre": "2e2210 cf9a25 fbefc0",
    "gilt": "f0d48a 5b5240 1c1e24 101116",
    "jade": "e8f3e6 4f9478 0f3d31",
    "rose": "7c4146 dcaaa2 fcf0ea",
    "confetti": "f6efe0 e9b44c d1495b 1d4e6b",
    "peacock": "0b1030 1f5fa8 25b3a0 f0dd7a",
    "sky": "2a66b8 8dbbe8 ffffff",
    "dusk": "2b2a62 b6628a ffd9a0",
    "storm": "232b38 77869a eef1f4",
    "straw": "2b2410 9a8c45 f2e8b6",
    "brick": "6e2a1c b2603f ecdcc6",
}

# Each family's pattern, and the palettes that its variants take in turn. Families share palettes,
# so colour does not give a texture's family away.
FAMILIES: dict[str, tuple[Callable[[np.random.Generator], Surface], str]] = {
    "wood": (natural.wood, "oak walnut pine cherry slate sand"),
    "marble": (natural.marble, "chalk gilt jade rose sand indigo"),
    "weave": (made.weave, "sand indigo ember moss chalk ochre lagoon oak"),
    "cells": (natural.cells, "peacock ember lagoon moss plum ochre indigo chalk"),
    "cracks": (natural.cracks, "clay sand chalk lagoon slate oak ochre rose"),
    "dots": (made.dots, "confetti indigo ember gilt lagoon plum jade slate"),
    "waves": (natural.waves, "sand lagoon clay sky chalk ochre dusk indigo"),
    "scales": (made.scales, "lagoon ember peacock slate ochre plum moss indigo"),
    "knit": (made.knit, "ember chalk indigo ochre moss rose lagoon plum"),
    "clouds": (natural.clouds, "sky dusk storm sky lagoon ember"),
    "pebbles": (natural.pebbles, "slate sand clay chalk lagoon oak storm moss"),
    "coral": (natural.coral, "clay lagoon ochre plum sand peacock chalk moss"),
    "herringbone": (made.herringbone, "oak lagoon clay chalk walnut indigo moss pine"),
    "brick": (partial(photographs.view, "brick"), "brick slate sand clay"),
    "grass": (partial(photographs.view, "grass"), "moss straw"),
    "gravel": (partial(photographs.view, "gravel"), "slate sand clay storm"),
}


@dataclass(frozen=True)
class GalleryTexture:
    id: str
    family: str
    pixels: NDArray[np.uint8]


def gallery(seed: int = 0) -> list[GalleryTexture]:
    """Eight RGB variants of each family, with ids such as "weave/03"."""
    textures = []
    for number, (family, (pattern, palette_names)) in enumerate(FAMILIES.items()):
        palettes = [PALETTES[name] for name in palette_names.split()]
        for variant in range(VARIANTS):
            surface = pattern(np.random.default_rng([seed, number, variant]))
            pixels = rendered(surface, palettes[variant % len(palettes)])
            textures.append(GalleryTexture(f"{family}/{variant + 1:02}", family, pixels))
    return textures

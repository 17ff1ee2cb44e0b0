"""Patterns that grow, flow or weather."""

import numpy as np
from numpy.random import Generator

from texsim_cli.patterns.fields import (
    SIDE,
    TURN,
    Surface,
    blurred,
    coordinates,
    dome,
    fraction,
    noise,
    step,
    voronoi,
)


def wood(random: Generator) -> Surface:
    x, y = coordinates(random, 1)
    x, y = x - x.mean() + random.uniform(-0.35, 0.35), y - y.min()
    # A plank is a slanting cut through the rings of a trunk.
    radius = np.hypot(x, random.uniform(0.03, 0.2) + random.uniform(0.08, 0.22) * y)
    radius += 0.012 * noise(random, 5, 4, 0.45, stretch=4)
    ring = fraction(radius * random.uniform(14, 34))
    late_wood = ring**2 * step(ring, 1, 0.85)
    fibres = noise(random, 90, 2, 0.8, stretch=22)
    tone = 0.7 - 0.6 * late_wood + 0.08 * fibres + 0.08 * noise(random, 6, 2, stretch=6)
    height = 0.15 * fibres - 0.5 * late_wood
    return Surface(tone.T, height.T) if random.random() < 0.4 else Surface(tone, height)


def marble(random: Generator) -> Surface:
    angle = random.uniform(0, TURN)
    tone = 0.84 + 0.06 * noise(random, 4, 6, 0.7)
    for repeats, strength in ((random.uniform(1.5, 3.5), 0.6), (random.uniform(4, 7), 0.3)):
        x, _ = coordinates(random, repeats, angle + random.normal(0, 0.4))
        away = np.abs(np.sin(np.pi * (x + 0.13 * repeats * noise(random, 2, 7, 0.52))))
        vein = 0.8 * np.exp(-9 * away) + 0.4 * np.exp(-2.5 * away)
        tone -= strength * vein * (1 + 0.35 * noise(random, 4, 2))
    return Surface(tone, 0 * tone)


def clouds(random: Generator) -> Surface:
    stretch = random.uniform(1, 2.5)
    vapour = noise(random, random.uniform(3, 9), 6, random.uniform(0.5, 0.62), stretch).T
    cover = step(vapour + random.uniform(-0.3, 0.4), -1.4, 2)
    return Surface(cover, 2.5 * blurred(cover, 2))


def waves(random: Generator) -> Surface:
    repeats = random.uniform(7, 18)
    _, y = coordinates(random, repeats, random.uniform(-0.9, 0.9), random.uniform(0.15, 0.4))
    crest = 1 - np.abs(np.sin(np.pi * (y + 0.12 * np.sin(TURN * y))))
    sand = noise(random, 200)
    tone = 0.45 + 0.35 * crest + 0.03 * sand + 0.07 * noise(random, 3)
    return Surface(tone, 0.2 * SIDE / repeats * crest + 0.12 * sand)


def cells(random: Generator) -> Surface:
    repeats = random.uniform(7, 16)
    found = voronoi(random, *coordinates(random, repeats, random.uniform(0, TURN), 0.06))
    inside = step(found.inset, 0.02, random.uniform(0.08, 0.16))
    tone = inside * (0.35 + 0.65 * found.value + 0.03 * noise(random, 40, 2))
    return Surface(tone, 0.1 * SIDE / repeats * step(found.inset, 0, 0.4))


def cracks(random: Generator) -> Surface:
    repeats = random.uniform(3.5, 8)
    x, y = coordinates(random, repeats, random.uniform(0, TURN), 0.1)
    x, y = (axis + 0.025 * noise(random, 20, 3) for axis in (x, y))
    plates, crazing = voronoi(random, x, y), voronoi(random, 2.3 * x, 2.3 * y)
    whole = step(plates.inset, 0.01, random.uniform(0.04, 0.11))
    whole *= 1 - step(crazing.inset, 0.06, 0) * step(noise(random, 6), -0.8, 1.5)
    dust = noise(random, 12, 5, 0.7)
    return Surface(whole * (0.68 + 0.14 * plates.value + 0.05 * dust), 2 * whole + 0.4 * dust)


def pebbles(random: Generator) -> Surface:
    repeats = random.uniform(5, 12)
    x, y = coordinates(random, repeats, random.uniform(0, TURN), 0.1)
    found = voronoi(random, x, y * random.uniform(1, 1.5), 0.85)
    # Blurring a cell's outline and cutting it again wears off the corners.
    worn = step(blurred(step(found.inset, 0.08, 0.14), 0.12 * SIDE / repeats), 0.62, 1.02)
    speckle = noise(random, 110, 2)
    tone = step(worn, 0, 0.08) * (0.35 + 0.6 * found.value + 0.035 * speckle)
    return Surface(tone, 0.2 * SIDE / repeats * np.sqrt(worn) * dome(0.9 * found.nearest))


def coral(random: Generator) -> Surface:
    """A Turing pattern: each point encourages its neighbours and inhibits those farther off."""
    reach, bias = random.uniform(2, 4.2), random.uniform(-0.2, 0.2)
    growth = noise(random, 60)
    for _ in range(8):
        near = blurred(growth, reach)
        growth = np.tanh(12 * (near - blurred(near, 1.3 * reach)) + 4 * bias)
    ridge = blurred(0.5 + 0.5 * growth, 0.45 * reach)
    return Surface(0.1 + 0.75 * ridge + 0.07 * noise(random, 3), 1.4 * reach * ridge)

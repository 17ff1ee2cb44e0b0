"""Patterns that repeat."""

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
    lattice_values,
    noise,
    step,
    voronoi,
)

# (threads passed over, threads in a repeat): plain weave and three twills.
WEAVES = ((1, 2), (1, 2), (2, 4), (2, 3), (3, 6))


def weave(random: Generator) -> Surface:
    over, repeat = WEAVES[random.integers(len(WEAVES))]
    threads = random.uniform(10, 20) + 3 * repeat
    x, y = coordinates(random, threads, wobble=0.06)
    column, row = np.floor(x), np.floor(y)
    phase = (column + row) % repeat
    warp_on_top = phase < over
    warp_arch = np.sin(np.pi * (phase + y - row) / over)
    weft_arch = np.sin(np.pi * (phase - over + x - column) / (repeat - over))
    arch = np.where(warp_on_top, warp_arch, weft_arch)
    thread = dome(2.15 * (np.where(warp_on_top, x - column, y - row) - 0.5))
    streaks = noise(random, 200, stretch=12)
    fibres = np.where(warp_on_top, streaks, streaks.T)
    warp_dye = 0.8 + 0.2 * lattice_values(random, column, 0 * row)
    weft_dye = random.uniform(0.35, 0.7) + 0.2 * lattice_values(random, 0 * column, row)
    height = thread * (0.5 + 0.5 * arch)
    tone = np.where(warp_on_top, warp_dye, weft_dye) * step(height, -0.2, 0.6) + 0.05 * fibres
    return Surface(tone, 0.25 * SIDE / threads * height)


def knit(random: Generator) -> Surface:
    stitches = random.uniform(7, 15)
    x, y = coordinates(random, stitches, random.normal(0, 0.05), 0.04)
    outward = 2 * np.abs(fraction(x) - 0.5)
    # Each stitch is two slanting legs that meet in a V.
    course = 1.4 * y + 0.95 * outward
    leg = dome(np.hypot(1.75 * (fraction(course) - 0.5), 1.8 * (outward - 0.5)))
    plies = np.sin(TURN * (3 * course + 1.2 * outward))
    stripe = np.floor(course) // random.integers(2, 5) % 2
    dye = 0.9 - random.choice([0, 0.42]).item() * stripe
    fuzz = noise(random, 160)
    tone = dye * step(leg, -0.25, 0.75) + 0.04 * plies + 0.04 * fuzz
    return Surface(tone, 0.14 * SIDE / stitches * (leg + 0.06 * plies) + 0.15 * fuzz)


def dots(random: Generator) -> Surface:
    repeats = random.uniform(6, 15)
    x, y = coordinates(random, repeats, random.uniform(0, TURN))
    disorder = max(random.uniform(-0.4, 0.6), 0)
    found = voronoi(random, x, y, disorder)
    distance = found.nearest / (random.uniform(0.24, 0.36) * (1 - disorder * found.value))
    dot = step(distance, 1.06, 0.94)
    paper = noise(random, 130, 2)
    tone = dot * (1 - 0.5 * fraction(7 * found.value)) + 0.03 + 0.02 * paper
    return Surface(tone, random.uniform(0, 0.15) * SIDE / repeats * dome(distance) + 0.1 * paper)


def scales(random: Generator) -> Surface:
    repeats, ribs = random.uniform(4.5, 11), random.uniform(0, 0.1)
    x, y = coordinates(random, repeats, random.normal(0, 0.35), 0.03)
    tone, height = np.zeros_like(x), np.zeros_like(x)
    # Rows are half a unit apart, and each is laid over the one below.
    for offset in (2, 1, 0, -1):
        row = np.floor(2 * y) + offset
        shifted = x + row / 2
        across, down = fraction(shifted) - 0.5, y - row / 2
        radius = np.hypot(across, down) / 0.54
        cover = step(radius, 1.02, 0.96)
        ribbing = ribs * np.cos(22 * np.arctan2(across, down)) * radius
        sheen = 0.15 + (0.5 + 0.4 * lattice_values(random, np.floor(shifted), row)) * radius**2
        tone += cover * (sheen + ribbing - tone)
        height += cover * (down + 0.3 * dome(radius) - height)
    return Surface(tone, 0.2 * SIDE / repeats * blurred(height, 0.6))


def herringbone(random: Generator) -> Surface:
    length = int(random.integers(2, 6))
    repeats = random.uniform(5, 11) + 2 * length
    x, y = coordinates(random, repeats, TURN / 8 * random.choice([1, 1, 0, -1]))
    column, row = np.floor(x), np.floor(y)
    phase = (column - row) % (2 * length)
    lying = phase < length
    place = np.where(lying, phase, 2 * length - 1 - phase)
    along = place + np.where(lying, x - column, y - row)
    across = np.where(lying, y - row, x - column)
    inset = np.minimum(np.minimum(along, length - along), np.minimum(across, 1 - across))
    shade = lattice_values(random, column - place * lying, row - place * ~lying)
    tone = step(inset, 0.01, 0.09) * (0.45 + 0.5 * shade + 0.04 * noise(random, 25, 4, 0.7))
    return Surface(tone, 1.2 * step(inset, 0, 0.18))

"""Pictures of results: a query beside its hits, or groups in rows."""

import io
import math
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from texsim_features.decoding import decode
from texsim_features.thumbnails import thumbnail

TILE, GAP, CAPTION, CORNER = 200, 16, 46, 8
PITCH_ACROSS, PITCH_DOWN = TILE + GAP, TILE + CAPTION + GAP
PAPER, INK, FAINT_INK = "#ffffff", "#1c2128", "#656d76"
# matplotlib ships this font, which has the Latin, Greek and Cyrillic letters that Pillow's lacks.
FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"


def check_name(path: Path) -> None:
    if path.suffix.lower() not in Image.registered_extensions():
        raise ValueError(f"the name of a sheet ends in .png or .jpg, unlike {path}")


def draw_rows(rows: Sequence[Sequence[tuple[bytes, str, str]]], path: Path) -> None:
    """Each tile is a thumbnail, its title and a note."""
    columns = max(map(len, rows), default=0)
    sheet = Image.new("RGB", (GAP + columns * PITCH_ACROSS, GAP + len(rows) * PITCH_DOWN), PAPER)
    for row, tiles in enumerate(rows):
        for column, tile in enumerate(tiles):
            _draw_tile(sheet, (GAP + column * PITCH_ACROSS, GAP + row * PITCH_DOWN), TILE, *tile)
    sheet.save(path)


def draw_sheet(query: bytes, hits: Sequence[tuple[str, float, bytes]], path: Path) -> None:
    """Draw an image file and its hits (id, distance, thumbnail), in the format `path` names."""
    check_name(path)
    columns = min(len(hits), max(5, math.isqrt(len(hits))))
    rows = math.ceil(len(hits) / columns) if hits else 1
    # Beside two rows or more, the query is as tall as two.
    query_side = TILE if rows == 1 else TILE + PITCH_DOWN
    first_left = query_side + 3 * GAP
    sheet = Image.new("RGB", (first_left + columns * PITCH_ACROSS, GAP + rows * PITCH_DOWN), PAPER)

    _draw_tile(sheet, (GAP, GAP), query_side, query, "Query", "")
    for place, (texture_id, distance, image) in enumerate(hits):
        row, column = divmod(place, columns)
        corner = (first_left + column * PITCH_ACROSS, GAP + row * PITCH_DOWN)
        _draw_tile(sheet, corner, TILE, image, texture_id, f"#{place + 1}  distance {distance:.4g}")
    sheet.save(path)


def _draw_tile(
    sheet: Image.Image, corner: tuple[int, int], side: int, image: bytes, title: str, note: str
) -> None:
    mask = Image.new("L", (4 * side, 4 * side))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, *mask.size), 4 * CORNER, fill=255)
    sheet.paste(Image.open(io.BytesIO(thumbnail(decode(image), side))), corner, mask.reduce(4))

    font = ImageFont.truetype(str(distribution("matplotlib").locate_file(FONT)), 15)
    left, top = corner[0], corner[1] + side
    draw = ImageDraw.Draw(sheet)
    draw.text((left, top + 6), _shortened(title, font, side), INK, font)
    draw.text((left, top + 27), note, FAINT_INK, font.font_variant(size=13))


def _shortened(text: str, font: ImageFont.FreeTypeFont, width: int) -> str:
    """One line that fits. The end is kept, since ids are often paths."""
    text = " ".join(text.split())[-width:]
    while font.getlength(text) > width:
        text = "…" + text[2:]
    return text

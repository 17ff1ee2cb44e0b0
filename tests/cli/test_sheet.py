import numpy as np
import pytest

from texsim_cli.sheet import TILE, draw_sheet
from texsim_features.decoding import decode, encode_array

RED, BLUE = (200, 0, 0), (0, 0, 200)


def swatch(colour):
    return encode_array(np.full((30, 50, 3), colour, np.uint8))


def drawn(tmp_path, ids):
    path = tmp_path / "sheet.png"
    draw_sheet(swatch(RED), [(texture_id, 0.5, swatch(BLUE)) for texture_id in ids], path)
    return decode(path).astype(int)


@pytest.mark.parametrize("count", [0, 1, 7])
def test_the_query_is_left_of_every_hit(tmp_path, count):
    sheet = drawn(tmp_path, ["a"] * count)
    query, hits = (np.abs(sheet - colour).max(axis=2) < 5 for colour in (RED, BLUE))
    assert round(hits.sum() / TILE**2) == count
    assert not hits[:, : query.nonzero()[1].max()].any()


def test_letters_beyond_ascii_have_their_own_glyphs(tmp_path):
    assert len({drawn(tmp_path, [letter]).tobytes() for letter in "éДЖλ"}) == 4


def test_a_long_id_keeps_its_end_on_one_line(tmp_path):
    end = "folder/" * 10
    expected = drawn(tmp_path, [end + "oak"])
    assert np.array_equal(drawn(tmp_path, ["x\n" * 500 + end + "oak"]), expected)
    assert not np.array_equal(drawn(tmp_path, [end + "elm"]), expected)

import re

import numpy as np
import pytest
from skimage import data

from tests.features.image_files import INKS, cmyk, saved
from texsim_features.decoding import ImageError, ImageTooLarge, StoredImage, decode
from texsim_features.picture import resized

END = b"\xff\xd9"
PHOTO = data.astronaut()[:203, :301]
PLAIN = saved(PHOTO, "JPEG", quality=90)
JPEGS = {
    "plain": PLAIN,
    "grey": saved(PHOTO[..., 0], "JPEG", optimize=True),
    "progressive": saved(PHOTO, "JPEG", progressive=True),
    "restarts": saved(PHOTO, "JPEG", restart_marker_rows=1),
    "cmyk": saved(cmyk(np.tile(INKS, (3, 3, 1))), "JPEG"),
    "stray bytes": PLAIN.replace(b"\xff\xdb", b"\1\2\xff\xdb", 1),
    "with a thumbnail": saved(PHOTO, "JPEG", comment=saved(PHOTO[:16, :16], "JPEG")),
}


@pytest.mark.parametrize("name", JPEGS)
@pytest.mark.parametrize("ending", [b"", b"\xff", END + b"a video", bytes(9) + END])
def test_a_whole_picture_is_read_however_the_file_ends(name, ending):
    assert np.array_equal(decode(JPEGS[name][:-2] + ending), decode(JPEGS[name]))


@pytest.mark.parametrize("name", JPEGS)
@pytest.mark.parametrize("ending", [b"", END, bytes(20_000)], ids=["none", "marker", "zeros"])
@pytest.mark.parametrize("least_side", [None, 16])
def test_data_that_stops_early_is_refused(name, ending, least_side):
    for share in (0.5, 0.8, 0.97):
        with pytest.raises(ImageError, match="truncated"):
            decode(JPEGS[name][: int(share * len(JPEGS[name]))] + ending, least_side)


def test_a_progressive_file_cut_between_scans_is_refused():
    content = JPEGS["progressive"]
    _, *later_scans = re.finditer(b"\xff\xda", content)
    for scan in later_scans:
        with pytest.raises(ImageError, match="truncated"):
            decode(content[: scan.start()] + END)


def test_endless_scans_are_refused():
    content = JPEGS["progressive"]
    last_scan = content[content.rindex(b"\xff\xda") : -2]
    with pytest.raises(ImageTooLarge, match="scans"):
        decode(content[:-2] + last_scan * 200 + END)


@pytest.mark.parametrize("name", JPEGS)
def test_a_stored_file_is_read_as_far_as_it_goes(name):
    content, whole = JPEGS[name], decode(JPEGS[name])
    pixels = decode(StoredImage(content[: len(content) * 3 // 4] + END))
    assert np.abs(pixels[:32].astype(int) - whole[:32]).mean() < 5


@pytest.mark.parametrize("name", ["plain", "progressive", "stray bytes"])
@pytest.mark.parametrize(
    ("least", "rows"), [(10, 26), (26, 51), (101, 102), (102, 203), (999, 203)]
)
def test_a_least_side_gives_the_same_picture_smaller(name, least, rows):
    small, whole = decode(JPEGS[name], least), decode(JPEGS[name])
    assert len(small) == rows
    assert np.abs(resized(small, 10).astype(int) - resized(whole, 10)).mean() < 6

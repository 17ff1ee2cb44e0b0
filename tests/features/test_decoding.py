import io
import subprocess
import sys
from contextlib import suppress

import imagecodecs
import numpy as np
import psutil
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import ExifTags, Image, ImageOps

from tests.features import image_files as files
from tests.features.image_files import FILES, GREY, HOLE, LOSSLESS, LOSSY, RGB, saved, tiff
from texsim_features.decoding import (
    IMAGE_SUFFIXES,
    MAX_PIXELS,
    ImageError,
    ImageTooLarge,
    decode,
    encode_array,
    pixel_count,
    read_image,
    suffix_of,
)

# Pillow warns about the damaged metadata that these tests feed it.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_standard(pixels):
    assert pixels.ndim == 2 or pixels.shape[2:] == (3,)
    assert pixels.dtype in (np.uint8, np.uint16, np.float32)
    if pixels.dtype == np.float32:
        assert 0 <= pixels.min() <= pixels.max() <= 1


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_file_gives_the_clean_pixels(name):
    content, clean = LOSSLESS[name]
    assert_same(decode(content), clean)


@pytest.mark.parametrize("name", LOSSY)
def test_a_lossy_file_gives_nearly_the_clean_pixels(name):
    content, clean = LOSSY[name]
    assert np.abs(files.on_byte_scale(decode(content)) - clean).mean() < 3


def test_the_header_gives_the_pixel_count_and_suffix():
    for name, content in FILES.items():
        kind = name.split()[0]
        assert pixel_count(content) == GREY.size
        assert suffix_of(content) == {"jpeg": ".jpg", "tiff": ".tif", "j2k": ".jp2"}.get(
            kind, f".{kind}"
        )
        assert suffix_of(content) in IMAGE_SUFFIXES


def test_the_content_decides_the_format_whatever_the_name(tmp_path):
    path = tmp_path / "Écorce 木目.JPG"
    path.write_bytes(FILES["png rgb"])
    assert_same(decode(path), RGB)
    assert_same(decode(str(path)), RGB)


def test_an_image_of_many_bands_is_read_whole():
    large = np.tile(RGB, (45, 33, 1))
    assert np.array_equal(decode(saved(large, "BMP")), large)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_follows_its_profile(kind):
    inks = files.cmyk(np.dstack([RGB[::-1], 255 - GREY]))
    pixels = decode(saved(inks, kind, icc_profile=files.neutral_press_profile())).astype(int)
    assert np.ptp(pixels, axis=2).max() <= 2
    assert np.corrcoef(pixels[..., 1].ravel(), GREY.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("depth", [10, 12])
def test_sensor_data_in_sixteen_bits_keeps_its_contrast(depth):
    stored = np.rint(GREY / 255 * (2**depth - 1)).astype(np.uint16)
    np.testing.assert_allclose(decode(saved(stored, "PNG")) / 257, GREY, atol=0.13)


def test_a_dark_sixteen_bit_picture_stays_dark():
    dark = RGB * np.uint16(30)
    assert_same(decode(imagecodecs.png_encode(dark)), dark)


@pytest.mark.parametrize(
    "stored",
    [
        (GREY.astype(np.int16) - 128).astype(np.int8),
        GREY.astype(np.int16) * 100 - 15000,
        GREY.astype(np.uint32) << 24,
        GREY.astype(np.uint32) + 4_000_000_000,
        GREY / 1000 + 8848,
        (GREY / 128 - 1) * 1.7e308,
        (GREY / 128 - 1).astype(np.float16),
    ],
    ids=lambda stored: str(stored.dtype),
)
def test_other_ranges_are_mapped_onto_zero_to_one(stored):
    expected = (GREY - GREY.min()) / np.ptp(GREY)
    for source in (stored, tiff(stored)):
        assert decode(source).dtype == np.float32
        np.testing.assert_allclose(decode(source), expected, atol=1e-6)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "RGB"), ("PNG", "RGB"), ("WEBP", "RGB"), ("TIFF", "RGB"), ("TIFF", "P")],
)
def test_orientation_is_applied_as_pillow_does(kind, mode, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = saved(Image.fromarray(RGB).convert(mode), kind, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB"))
    assert expected.shape[:2] == ((64, 48) if orientation > 4 else (48, 64))
    assert_same(decode(content), expected)


def test_exif_after_the_pixels_of_a_png_counts():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    chunk = files.png_chunk(b"eXIf", exif.tobytes()[6:])
    assert_same(decode(files.png_with(chunk, np.rot90(GREY).copy(), position=-12)), GREY)


def hiding(value, pixels):
    return np.where(HOLE[..., None] > 0, pixels, value).astype(pixels.dtype)


def keyed_palette(kind, value):
    image = files.palette(hiding(value, files.POSTER))
    return saved(image, kind, transparency=image.getpixel((30, 20)))


TRANSPARENT = {
    "array": lambda value: np.dstack([hiding(value, files.POSTER), HOLE]),
    "png": lambda value: saved(TRANSPARENT["array"](value), "PNG"),
    "png 16-bit": lambda value: imagecodecs.png_encode(
        TRANSPARENT["array"](value) * np.uint16(257)
    ),
    "png colour key": lambda value: saved(
        hiding(value, files.POSTER), "PNG", transparency=(value,) * 3
    ),
    "png palette": lambda value: keyed_palette("PNG", value),
    "gif": lambda value: keyed_palette("GIF", value),
    "webp": lambda value: saved(TRANSPARENT["array"](value), "WEBP", lossless=True, exact=True),
    "tiff": lambda value: tiff(TRANSPARENT["array"](value), extrasamples=["unassalpha"]),
}


@pytest.mark.parametrize("form", TRANSPARENT)
def test_hidden_colour_does_not_count_and_visible_colour_is_kept(form):
    pixels = decode(TRANSPARENT[form](7))
    assert_same(pixels, decode(TRANSPARENT["array"](250)))
    assert_same(pixels[HOLE > 0], files.POSTER[HOLE > 0])


@pytest.mark.parametrize("packed", [GREY, GREY // 8, np.where(HOLE, GREY, 0), 255 - GREY // 4])
def test_a_map_packed_in_alpha_leaves_the_colour_alone(packed):
    decoded = read_image(saved(np.dstack([RGB, packed]), "PNG"))
    assert_same(decoded.pixels, RGB)
    assert decoded.opacity is None


def test_colour_wiped_under_the_zeros_of_a_map_is_filled_in():
    pixels = decode(np.dstack([hiding(0, RGB | 16), np.where(HOLE, GREY | 1, 0)]))
    assert_same(pixels[HOLE > 0], RGB[HOLE > 0] | 16)
    assert pixels.min() >= 16


def test_a_transparent_surround_is_reported_and_survives_encoding():
    cut_out = np.dstack([RGB, 255 - HOLE])
    for source in (cut_out, encode_array(cut_out)):
        assert_same(read_image(source).opacity, 255 - HOLE)


def test_a_decoder_loads_when_its_format_is_first_met(tmp_path):
    (tmp_path / "picture").write_bytes(FILES["png rgb"])
    script = "import sys, texsim_features as f; f.decode(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, tmp_path / "picture"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"OpenEXR", "pi_heif", "psd_tools", "simplejpeg", "tifffile"} & set(loaded)


def test_a_grey_colour_key_is_transparent():
    keyed = saved(np.where(HOLE, GREY | 1, 0).astype(np.uint8), "PNG", transparency=0)
    assert_same(decode(keyed), decode(np.dstack([GREY | 1, HOLE])))


@pytest.mark.parametrize("value", [np.nan, -9999.0])
def test_hidden_values_do_not_set_the_range(value):
    heights = GREY[..., None] / 7
    assert_same(
        decode(np.dstack([hiding(value, heights), HOLE])), decode(np.dstack([heights, HOLE]))
    )


def test_premultiplied_alpha_matches_straight_alpha():
    alpha = np.maximum(GREY, 64)
    multiplied = np.rint(RGB * (alpha[..., None] / 255)).astype(np.uint8)
    pixels = decode(tiff(np.dstack([multiplied, alpha]), extrasamples=["assocalpha"]))
    assert np.abs(pixels.astype(int) - decode(np.dstack([RGB, alpha]))).max() <= 2


def test_the_rim_of_a_hole_is_not_an_edge():
    ramp = np.tile(np.arange(64, dtype=np.uint8) * 4, (48, 1))
    # Filling the hole with the mean colour would make a step of about 50.
    assert np.abs(np.diff(decode(np.dstack([ramp, HOLE])).astype(int))).max() < 25


@pytest.mark.parametrize(("wire", "ground"), [(GREY // 4, 255), (255 - GREY // 4, 0)])
@pytest.mark.parametrize("axis", [0, 1])
def test_the_holes_of_a_grille_are_seen(wire, ground, axis):
    solid = np.indices(GREY.shape)[axis] % 12 < 4
    assert_same(decode(np.dstack([wire, solid])), np.where(solid, wire, ground))


def test_stray_transparent_pixels_are_filled_in():
    wide = np.tile(GREY // 4, 8)
    solid = np.random.default_rng(0).random(wide.shape) > 0.03
    assert decode(np.dstack([wide, solid])).max() <= wide.max()


@pytest.mark.parametrize("ink", [0, 255])
def test_a_pattern_drawn_in_alpha_alone_is_seen(ink):
    pixels = decode(np.dstack([np.full_like(GREY, ink), GREY if ink else 255 - GREY]))
    assert np.corrcoef(pixels.ravel(), GREY.ravel())[0, 1] > 0.999


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"name,colour\n", "not an image in a supported format"),
        (saved(RGB, "EPS"), "not an image in a supported format"),
        ("no/such/file.png", "cannot read no/such/file.png"),
        (np.zeros((0, 5)), "empty"),
        (np.zeros(5), "shape"),
        (np.zeros((3, 8, 8)), "shape"),
        (np.zeros((2, 8, 8, 3)), "shape"),
        (np.zeros((8, 8), complex), "complex"),
        (np.full((8, 8), "a"), "integers or floats"),
        (np.array([[np.nan, np.inf]]), "non-finite"),
        (np.array([[[0, 1], [1, np.nan]]]), "non-finite"),
        (saved(np.dstack([RGB, 0 * HOLE]), "PNG"), "fully transparent"),
        (np.broadcast_to(np.uint8(0), (9000, 9000)), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(source, cause):
    with pytest.raises(ImageError, match=cause):
        decode(source)


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_is_refused_unless_its_picture_is_whole(name, capsys):
    content = FILES[name]
    causes = []
    for length in np.linspace(18, len(content) - 1, 12, dtype=int):
        try:
            assert_same(decode(content[:length]), decode(content))
        except ImageError as error:
            causes.append(str(error))
    assert causes
    assert not capsys.readouterr().out  # it would spoil the JSON of a command
    assert all("truncated" in cause for cause in causes)


@settings(max_examples=500)
@given(
    st.sampled_from(sorted(FILES)),
    st.lists(st.tuples(st.integers(-200, 260), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_a_damaged_file_gives_pixels_or_an_image_error(name, changes):
    content = bytearray(FILES[name])
    for position, value in changes:
        content[position] = value
    with suppress(ImageError):
        if pixel_count(bytes(content)) < 1_000_000:
            assert_standard(decode(bytes(content)))


@settings(max_examples=300)
@given(
    arrays.arrays(
        arrays.boolean_dtypes()
        | arrays.integer_dtypes()
        | arrays.unsigned_integer_dtypes()
        | arrays.floating_dtypes(),
        st.tuples(st.integers(1, 6), st.integers(1, 6), st.integers(1, 4)),
    )
)
@example(np.ones((1, 1, 2), np.uint8))
def test_any_array_is_left_alone_and_survives_encoding(array):
    array.flags.writeable = False
    unusable = not np.isfinite(array).all() or (
        array.shape[2] % 2 == 0 and array[..., -1].max() <= 0
    )
    with suppress(*([ImageError] if unusable else [])):
        assert_standard(decode(array))
        assert_same(decode(encode_array(array)), decode(array))


def test_refusing_a_damaged_png_frees_its_pixels():
    content = bytearray(imagecodecs.png_encode(np.zeros((2000, 2000), np.uint8)))
    content[-20] ^= 255
    process = psutil.Process()
    before = process.memory_info().rss
    for _ in range(30):
        with pytest.raises(ImageError, match="damaged"):
            decode(bytes(content))
    assert process.memory_info().rss - before < 40_000_000


def test_the_limit_admits_an_8k_texture_and_a_50_megapixel_photograph():
    assert pixel_count(b"P5 8192 8192 255 ") == 8192 * 8192
    assert pixel_count(b"P6 8688 5792 255 ") == 8688 * 5792
    with pytest.raises(ImageTooLarge, match=f"{MAX_PIXELS:,}"):
        pixel_count(b"P5 10000 8001 255 ")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_transparent_psd_gives_its_colour_without_the_white_under_it(dtype):
    alpha = np.full(RGB.shape[:2], 255, dtype)
    alpha[:, :12], alpha[:, 12:20] = 0, 128
    step = dtype(np.iinfo(dtype).max // 255)
    decoded = read_image(files.transparent_psd(RGB * step, alpha * step))
    np.testing.assert_array_equal(decoded.opacity, alpha)
    np.testing.assert_allclose(files.on_byte_scale(decoded.pixels)[:, 12:], RGB[:, 12:], atol=1)

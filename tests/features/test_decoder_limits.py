"""Small files that claim or hold huge pictures, in a process with capped memory and time."""

import io
import re
import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import tifffile

from tests.features import image_files as files
from tests.features.image_files import FILES, RGB, tiff

UNDER_CAPS = """
import pathlib, resource, sys, time, psutil
from texsim_features.decoding import ImageError, decode
from texsim_features.reading.formats import FORMATS

for known in FORMATS:
    known.reader
cap = psutil.Process().memory_info().vms + int(sys.argv[2]) * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
seconds = int(time.process_time()) + 20
resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        print("RESULT", path.name, decode(path).shape)
    except ImageError as error:
        print("RESULT", path.name, type(error).__name__, error)
"""


def under_caps(folder, contents, megabytes):
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    command = [sys.executable, "-W", "error", "-c", UNDER_CAPS, folder, str(megabytes)]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-500:] + run.stderr
    lines = [line.split(maxsplit=2) for line in run.stdout.splitlines()]
    results = {line[1]: line[2] for line in lines if line[:1] == ["RESULT"]}
    assert results.keys() == contents.keys()
    return results


def patched(name, marker, offset, layout, *values):
    content = bytearray(FILES[name])
    struct.pack_into(layout, content, content.index(marker) + offset, *values)
    return bytes(content)


def retagged(content, **values):
    file = io.BytesIO(content)
    with tifffile.TiffFile(file) as opened:
        for name, value in values.items():
            opened.pages.first.tags[name].overwrite(value)
    return file.getvalue()


def jpeg_xl_header(side):
    """A height of 18 bits and a ratio of 1:1, then the defaults for all else."""
    bits = 2 << 1 | (side - 1) << 3 | 1 << 21 | 0b11 << 24
    return b"\xff\x0a" + bits.to_bytes(64, "little")


def claiming(side):
    """Small files whose headers claim `side` x `side` pixels."""
    header = files.png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0))
    body = files.png_chunk(b"IDAT", zlib.compress(bytes(100_000)))
    extent = struct.pack(">4s4xII", b"ispe", side, side)
    return {
        "png": FILES["png rgb"][:8] + header + body,
        "jpeg": patched("jpeg rgb", b"\xff\xc0", 5, ">HH", side, side),
        "bmp": patched("bmp rgb", b"BM", 18, "<ii", side, side),
        "gif": patched("gif animated", b"GIF", 6, "<HH", side, side),
        "webp": patched("webp lossy", b"RIFF", 26, "<HH", side, side),
        "ppm": b"P6 %d %d 255 " % (side, side),
        "tiff": retagged(tiff(RGB), ImageWidth=side, ImageLength=side, RowsPerStrip=side),
        "tiff-tiles": retagged(FILES["tiff tiled"], TileWidth=4 * side, TileLength=4 * side),
        "heic": re.sub(rb"(?s)ispe.{12}", lambda _: extent, files.heif(FILES["png rgb"])),
        "avif": patched("avif", b"ispe", 8, ">II", side, side),
        "jxl": jpeg_xl_header(side),
        "jp2": patched("jp2", b"\xff\x4f\xff\x51", 8, ">II", side, side),
        "tga": patched("tga", b"", 12, "<HH", side, side),
        "dds": patched("dds bc3", b"DDS", 12, "<II", side, side),
        "exr": patched("exr", b"dataWindow\0box2i", 29, "<ii", side - 1, side - 1),
        "hdr": FILES["hdr"].replace(b"-Y 48 +X 64", b"-Y %d +X %d" % (side, side)),
        "psd": patched("psd", b"8BPS", 14, ">II", side, side),
    }


def test_oversized_files_are_refused_from_their_headers(tmp_path):
    contents = {f"{name}-{n}": file for n in (10_000, 16_000) for name, file in claiming(n).items()}
    contents["psd-channels"] = patched("psd 16-bit", b"8BPS", 12, ">HII", 56, 8000, 8000)
    contents["jp2-channels"] = patched("jp2", b"\xff\x4f\xff\x51", 40, ">H", 16_000)
    contents["jp2-channels"] = contents["jp2-channels"].replace(
        struct.pack(">II", 64, 48), struct.pack(">II", 4000, 4000)
    )
    for name, result in under_caps(tmp_path, contents, 100).items():
        assert result.startswith("ImageTooLarge"), (name, result)
        assert "limit" in result, (name, result)


def test_files_that_lack_the_data_they_claim_are_refused_within_the_caps(tmp_path):
    for name, result in under_caps(tmp_path, claiming(8000), 1000).items():
        # These three decode the picture that they hold, whatever size the header gives.
        assert result.startswith("Image") or name in ("avif", "gif", "heic"), (name, result)


def test_too_little_memory_is_an_error_and_the_process_goes_on(tmp_path):
    flat = np.zeros((4096, 4096, 3), np.uint8)
    contents = {kind: files.saved(flat, kind) for kind in ("PNG", "JPEG")}
    contents["TGA"] = files.saved(flat, "TGA", compression="tga_rle")
    contents["EXR"] = files.exr({"RGB": flat.astype(np.float16)})
    contents["JXL"] = imagecodecs.jpegxl_encode(flat, lossless=True, effort=1)
    results = under_caps(tmp_path, contents | {"small": FILES["png rgb"]}, 30)
    assert results.pop("small") == "(48, 64, 3)"
    assert all(result.startswith("Image") for result in results.values()), results

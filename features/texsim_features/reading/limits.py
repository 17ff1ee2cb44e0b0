"""Which images are refused, and how."""

# Above 8192 x 8192, and below the size at which Pillow starts to warn.
MAX_PIXELS = 80_000_000
MAX_SIDE = 65_535
# The largest image, in four channels of float32.
MAX_SAMPLE_BYTES = 16 * MAX_PIXELS


class ImageError(ValueError):
    """An image cannot be used; the message says why."""


class ImageTooLarge(ImageError):
    """An image is past a limit on its size."""


class StoredImage(bytes):
    """A file that a collection holds already: it is read as far as its data goes.

    Refusing it when its vectors are extracted again would lose a texture that was accepted.
    """


def check_sample_bytes(count: int) -> None:
    """For formats in which further channels, or tiles, can outweigh the picture."""
    if count > MAX_SAMPLE_BYTES:
        raise ImageTooLarge(
            f"the image's channels or tiles are past the limit of {MAX_SAMPLE_BYTES:,} bytes"
        )


def checked_pixel_count(width: int, height: int) -> int:
    if width < 1 or height < 1:
        raise ImageError(f"the image is empty: {width} x {height} pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageTooLarge(
            f"the image is {width} x {height} pixels; the limit is "
            f"{MAX_PIXELS:,} pixels and {MAX_SIDE:,} a side"
        )
    return width * height

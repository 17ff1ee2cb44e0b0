"""Which images are refused, and how."""

# Above 8192 x 8192, and below the size at which Pillow starts to warn.
MAX_PIXELS = 80_000_000
MAX_SIDE = 65_535


class ImageError(ValueError):
    """An image cannot be used; the message says why."""


class ImageTooLarge(ImageError):
    """An image is past a limit on its size."""


def checked_pixel_count(width: int, height: int) -> int:
    if width < 1 or height < 1:
        raise ImageError(f"the image is empty: {width} x {height} pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageTooLarge(
            f"the image is {width} x {height} pixels; the limit is "
            f"{MAX_PIXELS:,} pixels and {MAX_SIDE:,} a side"
        )
    return width * height

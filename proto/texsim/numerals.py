"""Numbers as people write them in metadata and in conditions."""

import math
import re

MAX_LENGTH = 100
_CURRENCIES = "€$£¥₹ \N{NO-BREAK SPACE}"
_PLAIN = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<gap>[.,' \xa0\u202f])\d{3}((?P=gap)\d{3})*((?!(?P=gap))[.,]\d+)?",
    re.ASCII,
)
_DOUBTFUL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}", re.ASCII)


def number_in(text: str) -> float | None:
    """None if the text is no number, or could be either of two.

    >>> [number_in(text) for text in ("19.9", "19,90 €", "1.234,5", "1,234.5", "1,234", "oak")]
    [19.9, 19.9, 1234.5, 1234.5, None, None]
    """
    bare = text.strip(_CURRENCIES).replace("\N{MINUS SIGN}", "-")
    if len(text) > MAX_LENGTH or _DOUBTFUL.fullmatch(bare):
        return None
    if not _PLAIN.fullmatch(bare):
        grouped = _GROUPED.fullmatch(bare)
        if not grouped:
            return None
        bare = bare.replace(grouped["gap"], "")
    value = float(bare.replace(",", "."))
    return value if math.isfinite(value) else None

"""Numbers as people write them in metadata and in conditions."""

import math
import re

MAX_LENGTH = 100
_CURRENCY = "[€$£¥₹]|USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|kr|zł"
_CURRENCY_AT_AN_END = re.compile(rf"\A(?:{_CURRENCY})|(?:{_CURRENCY})\Z")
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
    if len(text) > MAX_LENGTH:
        return None
    bare = text if _PLAIN.fullmatch(text) else _without_currency(text)
    if _DOUBTFUL.fullmatch(bare):
        return None
    if not _PLAIN.fullmatch(bare):
        grouped = _GROUPED.fullmatch(bare)
        if not grouped:
            return None
        bare = bare.replace(grouped["gap"], "")
    value = float(bare.replace(",", "."))
    return value if math.isfinite(value) else None


def _without_currency(text: str) -> str:
    """A price may be for a unit, as in "19,90 €/m²", or have a dash for no cents."""
    amount, found = _CURRENCY_AT_AN_END.subn("", text.partition("/")[0].strip())
    bare = (amount if found else text).strip().removesuffix(",-").removesuffix(".-")
    return bare.replace("\N{MINUS SIGN}", "-")

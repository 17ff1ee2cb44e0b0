"""The ways to write `where` -> the API's conditions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass

from texsim.conditions import parse_condition
from texsim.errors import InvalidArgument
from texsim.v1.textures import Condition, Operator


@dataclass(frozen=True)
class Not:
    """In `where`: anything but this value, or these values."""

    values: str | Sequence[str]


@dataclass(frozen=True)
class Range:
    """In `where`: a number from `at_least` to `at_most`. Either end may be open."""

    at_least: float | None = None
    at_most: float | None = None


Wanted = str | Sequence[str] | Not | Range
Where = Mapping[str, Wanted] | str | Condition | Sequence[Condition | str] | None


def conditions(where: Where) -> list[Condition]:
    if where is None:
        return []
    if isinstance(where, Mapping):
        return [condition for key in where for condition in _on_key(key, where[key])]
    listed = [where] if isinstance(where, str | Condition) else where
    return [parse_condition(each) if isinstance(each, str) else each for each in listed]


def _on_key(key: str, wanted: Wanted) -> list[Condition]:
    if isinstance(wanted, Range):
        ends = zip((Operator.AT_LEAST, Operator.AT_MOST), astuple(wanted), strict=True)
        if wanted == Range():
            raise InvalidArgument(f"the range of {key!r} in `where` has neither end")
        return [Condition(key, [str(end)], False, test) for test, end in ends if end is not None]
    values = wanted.values if isinstance(wanted, Not) else wanted
    is_many = isinstance(values, Iterable) and not isinstance(values, str)
    listed: list[object] = list(values) if is_many else [values]
    texts = [value for value in listed if isinstance(value, str)]
    if len(texts) < len(listed):
        raise InvalidArgument(f"a value of {key!r} in `where` must be a string, not {values!r}")
    return [Condition(key, texts, isinstance(wanted, Not))]

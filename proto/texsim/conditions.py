"""Conditions as text, in the one spelling of the command line, HTTP and the client."""

import json
import re

from texsim.errors import InvalidArgument
from texsim.numerals import number_in
from texsim.v1.textures import Condition, Operator

SPELLINGS = "KEY=VALUE, KEY=A|B, KEY!=VALUE, KEY<=NUMBER, has:KEY, !has:KEY, id^=START or id*=PART"
COMPARISONS = {
    "<": Operator.BELOW,
    "<=": Operator.AT_MOST,
    ">": Operator.ABOVE,
    ">=": Operator.AT_LEAST,
}
ID_TESTS = {"^=": Operator.ID_STARTS_WITH, "*=": Operator.ID_CONTAINS}

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_PRESENCE = re.compile(rf"(!?)has:\s*+({_QUOTED}|[^=<>]+)")
_ON_ID = re.compile(r"(!?)id\s*([*^]=)(.*)", re.DOTALL)
_ON_KEY = re.compile(rf"({_QUOTED}\s*+|(?:[^=<>!]|!(?!=))++)(!=|==?|[<>]=?)(.*)", re.DOTALL)
_VALUE = re.compile(rf"(\s*+{_QUOTED}\s*+|(?:\\\||[^|])*+)(\||\Z)")


def parse_condition(text: str) -> Condition:
    r"""A key or a value in double quotes is read as in JSON. Outside them, `\|` is a bar.

    >>> parse_condition(r'finish = matt | "a|b" | c\|d').values
    ['matt', 'a|b', 'c|d']
    """
    text = text.strip()
    if match := _PRESENCE.fullmatch(text):
        return Condition(_word(match[2]), [], bool(match[1]), Operator.PRESENT)
    if match := _ON_ID.fullmatch(text):
        return Condition("", _values(match[3]), bool(match[1]), ID_TESTS[match[2]])
    match = _ON_KEY.fullmatch(text)
    if not match or (match[2].endswith("=") and match[3].lstrip().startswith(("<", ">", "="))):
        raise InvalidArgument(f"a condition is {SPELLINGS}, not {text[:80]!r}")
    key, sign, rest = _word(match[1]), match[2], match[3]
    if sign not in COMPARISONS:
        return Condition(key, _values(rest), sign == "!=")
    limit = _word(rest)
    checked_number(limit, key)
    return Condition(key, [limit], False, COMPARISONS[sign])


def checked_number(text: str, key: str) -> float:
    number = number_in(text)
    if number is None:
        raise InvalidArgument(
            f"compare {key[:80]!r} with one number that can be read in only one way, "
            f"such as 1250 or 19.9 or 19,9; not {text[:80]!r}"
        )
    return number


def _values(text: str) -> list[str]:
    values = []
    for match in _VALUE.finditer(text):
        values.append(_word(match[1]))
        if not match[2]:
            break
    return values


def _word(text: str) -> str:
    text = text.strip()
    if not re.fullmatch(_QUOTED, text):
        return text.replace("\\|", "|")
    try:
        word: str = json.loads(text, strict=False)
        word.encode()  # refuses half of a surrogate pair
    except ValueError:
        raise InvalidArgument(f"{text[:80]} is in quotes, but is not a JSON string") from None
    return word

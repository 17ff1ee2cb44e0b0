import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from texsim.conditions import parse_condition
from texsim.errors import InvalidArgument
from texsim.numerals import number_in
from texsim.v1.textures import Condition, Operator


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("kind=wood", Condition("kind", ["wood"])),
        (" pile height == 3 | 4 ", Condition("pile height", ["3", "4"])),
        ("kind != wood|", Condition("kind", ["wood", ""], True)),
        ("note=", Condition("note", [""])),
        ("url=a?b=c<d", Condition("url", ["a?b=c<d"])),
        (r"name=a\|b|C:\c", Condition("name", ["a|b", r"C:\c"])),
        ('size=12"|"a|b"|"x" y', Condition("size", ['12"', "a|b", '"x" y'])),
        ("id=7", Condition("id", ["7"])),
        ("has:lid=yes", Condition("has:lid", ["yes"])),
        ("price<=19,90", Condition("price", ["19,90"], False, Operator.AT_MOST)),
        ("price > -1", Condition("price", ["-1"], False, Operator.ABOVE)),
        ("!has:sku", Condition("sku", [], True, Operator.PRESENT)),
        ("id^=wood/|tile/", Condition("", ["wood/", "tile/"], False, Operator.ID_STARTS_WITH)),
        ("!id*=oak", Condition("", ["oak"], True, Operator.ID_CONTAINS)),
    ],
)
def test_spellings(text, condition):
    assert parse_condition(text) == condition


@pytest.mark.parametrize(
    "text",
    [
        "",
        "wood",
        "=wood",
        "!=wood",
        "has:",
        "price=<20",
        "price=>20",
        "price<>20",
        "price<cheap",
        "price<1,250",
        "price<1|2",
        "price<nan",
        "5<price<20",
        r'name="\x"',
        r'name="\ud800"',
    ],
)
def test_what_is_no_condition_is_refused(text):
    with pytest.raises(InvalidArgument):
        parse_condition(text)


@given(st.text(min_size=1), st.lists(st.text(st.sampled_from('|"\\=< a\n')), min_size=1))
def test_any_key_and_values_can_be_written_in_quotes(key, values):
    text = f"{json.dumps(key)}={'|'.join(map(json.dumps, values))}"
    assert parse_condition(text) == Condition(key, values)


@pytest.mark.parametrize(
    ("number", "texts"),
    [
        (1250.5, ["1250.5", "1250,50", "1.250,50", "1,250.50", "1 250,5", "1'250.5", "€ 1250,5"]),
        (12.5, ["12.50 USD", "CHF 12.50", "12,50 € / m²", "$12.50/sq ft", "12,5\xa0zł"]),
        (12, ["12,-", "12,- €", "CHF 12.-"]),
        (None, ["1/2", "12/a", "RAL 9010", "EUR", "$1,250"]),
        (0.125, ["0,125", ".125", "1.25e-1"]),
        (1_250_000, ["1,250,000", "1.250.000"]),
        (None, ["", "1,250", "1,2,3", "1.250.5", "12 mm", "2024-01-05", "inf", "1e999", "1_0"]),
    ],
)
def test_numbers_as_people_write_them(number, texts):
    assert [number_in(text) for text in texts] == [number] * len(texts)

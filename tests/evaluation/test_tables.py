import io
import json
import zipfile

import openpyxl
import pytest

from tests.evaluation.files import saved, xlsx
from texsim_evaluation.tables import InputError, as_text, read_table

HEADER = ["sku", "name", "price"]
ROWS = [["007", "Oak, oiled", "12"], ["008", "", "9"], ["1e3", "Écorce", ""]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FILES = {
    "csv": 'sku,name,price\n007,"Oak, oiled",12\n008,,9\n1e3,Écorce,\n',
    "title and semicolons": "\ufeffRange, spring;;\r\n\r\nsku;name;price\r\n007;Oak, oiled;12\r\n"
    ";;\r\n008;;9\r\n1e3;Écorce",
    "marked as text": "sku\tname\tprice\n'007\tOak, oiled\t12\n'008\t\t9\n'1e3\tÉcorce\t\n",
    "xlsx": xlsx(notes=[["Read me"]], range=[["Spring"], [], HEADER, *ROWS]),
    "objects": json.dumps(RECORDS, indent=1),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "wrapped": json.dumps({"version": 2, "products": RECORDS}),
    "rows": json.dumps({"columns": HEADER, "data": ROWS}),
    "columns": json.dumps({key: [record[key] for record in RECORDS] for key in HEADER}),
    "pandas": json.dumps({key: dict(enumerate(r[key] for r in RECORDS)) for key in HEADER}),
}


def cells_of(content, **options):
    table = read_table(content if isinstance(content, bytes) else content.encode(), **options)
    return [table.header, *(row.cells for row in table.rows)]


@pytest.mark.parametrize("kind", FILES)
def test_a_table_is_the_same_however_it_is_saved(kind):
    assert cells_of(FILES[kind]) == [HEADER, *ROWS]


def test_semicolons_inside_the_cells_of_a_csv_part_nothing():
    assert cells_of("sku,tags\n1,a;b\n2,c;d\n3,e;f")[1] == ["1", "a;b"]
    assert cells_of("sku;price\n1;2,5\n2;3,5\n3;4,5")[1] == ["1", "2,5"]


def test_a_heading_tells_the_header_from_a_title_as_wide():
    assert cells_of("Spring,2024\nSKU,name\n1,oak", heading="sku")[0] == ["SKU", "name"]


def test_a_column_is_found_by_heading_or_place():
    table = read_table(FILES["csv"].encode())
    assert [table.column(name) for name in ("Price", "2")] == [2, 1]
    with pytest.raises(InputError) as refusal:
        table.column("colour")
    assert (refusal.value.field, refusal.value.options) == ("columns", HEADER)


@pytest.mark.parametrize("cell", ["=1+1", "007", "'007", "-x", "MAR1", "'tis", "oak"])
def test_text_marked_for_a_spreadsheet_reads_back(cell):
    assert cells_of(f"a,b\n{as_text(cell)},x")[1] == [cell, "x"]


def test_a_number_shown_with_leading_zeros_keeps_them():
    workbook = openpyxl.load_workbook(io.BytesIO(xlsx(data=[["sku", "n"], [7, 7]])))
    workbook["data"]["A2"].number_format = "000"
    assert cells_of(saved(workbook.save))[1] == ["007", "7"]


def with_formula(stored, asks_to_calculate=True):
    """A workbook whose cell B2 is a formula, with this in place of its empty value."""
    source, file = zipfile.ZipFile(io.BytesIO(xlsx(d=[["a", "b"], [1, "=A2"]]))), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            content = source.read(name).replace(b"<v />", stored).replace(b"<v></v>", stored)
            flag = b'fullCalcOnLoad="1"'
            archive.writestr(name, content if asks_to_calculate else content.replace(flag, b""))
    return file.getvalue()


def test_a_formula_counts_only_if_it_was_calculated():
    assert cells_of(with_formula(b"<v>1</v>"))[1] == ["1", "1"]
    assert cells_of(with_formula(b"<v>0</v>", asks_to_calculate=False))[1] == ["1", "0"]
    for placeholder in (b"<v/>", b"<v>0</v>"):
        with pytest.raises(InputError, match="cell B2 has a formula with no stored value"):
            cells_of(with_formula(placeholder))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n1,2\n3,4,5\n6,7", "line 3 has 3 cells under 2"),
        ('a,b\n"two\nlines",2\n3,4,5\n6,7', "line 4 has 3 cells"),
        ('a,b\n1,"oak\n2,ash\n', "line 2 opens a quotation"),
        ("a,a\n1,2", "more than once"),
        ('[{"a": 1, "a": 2}]', "key 'a' more than once"),
        ('[{"a": 1},\n{"a": 2},]', "not valid JSON.*line 2"),
        ("[1, 2, 3]", "no table"),
        (xlsx(one=[HEADER], two=[HEADER]), "'one', 'two' could be meant"),
    ],
    ids=range(9),
)
def test_what_is_doubtful_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        cells_of(content)

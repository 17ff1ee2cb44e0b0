import io
import json

import openpyxl
import pytest

from tests.cli.test_folders import CHEAP, fill
from texsim_client import InvalidArgument, Item, SuppliedFeature

FILES = {"wood/oak.png": 1, "wood/ash.png": 2, "007.png": 3, "spare.png": 4}
HEADER = ["file", "sku", "price", "tags"]
ROWS = [
    ["wood/oak.png", "007", "12.50", "warm|rustic"],
    ["wood/ash.png", "008", "1250.00", "pale"],
    ["007.png", "009", "", ""],
    ["elm.png", "010", "3.25", ""],
]
EXPECTED = {
    "wood/oak": {"sku": "007", "price": "12.50", "tags": ["warm", "rustic"]},
    "wood/ash": {"sku": "008", "price": "1250.00", "tags": ["pale"]},
    "007": {"sku": "009"},
    "spare": {},
}


def csv(rows=ROWS, header=HEADER):
    return "\n".join(map(",".join, [header, *rows])).encode()


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Spring range"], [], HEADER, *ROWS]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def records():
    listed = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    return json.dumps([r | {"tags": r["tags"].split("|")} for r in listed]).encode()


EUROPEAN = """Spring range;;;

sku;price;tags;Bild
007;12,50;warm, rustic;C:\\Fotos\\wood\\OAK.PNG
008;1.250,00;pale;https://shop.example/media/wood/%61sh.png?v=2
;;;
009;;;7
010;3,25;;elm.png
""".encode("utf-8-sig")


def metadata_of(client):
    return {texture.id: texture.metadata for texture in client.list_textures()}


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path / "library", FILES)


@pytest.fixture
def table(tmp_path):
    (tmp_path / "products").write_bytes(csv())
    return tmp_path / "products"


@pytest.mark.parametrize("content", [csv(), workbook(), records(), EUROPEAN], ids=range(4))
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_table_as_people_save_it_gives_the_same_metadata(
    run, client, folder, table, content, is_stored
):
    table.write_bytes(content)
    if is_stored:
        run("ingest", folder, *CHEAP)
        done = run("catalogue", table)
    else:
        done = run("ingest", folder, *CHEAP, "--catalogue", table)
    assert metadata_of(client) == EXPECTED
    assert "'elm.png', is left out" in done.stderr
    assert "no row for 1 texture: spare" in done.stderr


def test_ingesting_again_follows_the_catalogue_and_the_files(run, client, folder, table):
    def ingest(*options):
        done = run("ingest", folder, *CHEAP, "--catalogue", table, "--json", *options)
        results = json.loads(done.stdout)["results"]
        return {r["id"]: r["outcome"] for r in results if r["outcome"] != "unchanged"}

    assert len(ingest("--dry-run")) == len(ingest()) == 4
    assert ingest() == {}
    client.merge_metadata("wood/oak", {"note": "kept"})
    (folder / "spare.png").rename(folder / "elm.png")
    fill(folder, {"wood/ash.png": 9})
    table.write_bytes(csv([[*row[:2], "", row[3]] for row in ROWS]))
    before = metadata_of(client)
    changes = {"elm": "renamed", "wood/oak": "updated", "wood/ash": "replaced"}
    assert ingest("--dry-run") == changes
    assert metadata_of(client) == before
    assert ingest() == changes
    after = metadata_of(client)
    assert after["wood/oak"] == {"note": "kept", "sku": "007", "tags": ["warm", "rustic"]}
    assert (after["wood/ash"], after["elm"]) == ({"sku": "008", "tags": ["pale"]}, {"sku": "010"})


def test_rows_find_their_files_behind_a_prefix(run, client, folder, table):
    run("ingest", folder, *CHEAP, "--prefix", "a-", "--catalogue", table)
    assert metadata_of(client) == {f"a-{id}": row for id, row in EXPECTED.items()}
    assert client.apply_catalogue(table).changes.unchanged == 3


def test_a_catalogue_that_names_no_file_stops_the_ingest(run, client, folder, table):
    table.write_bytes(b"file,price\nteak.png,3")
    done = run("ingest", folder, *CHEAP, "--catalogue", table, status=1)
    assert "none of the columns 'file', 'price'" in str(done.exception)
    assert client.collection not in [collection.name for collection in client.list_collections()]


@pytest.fixture
def stored(client):
    client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
    ids = ["001", "002", "a/oak", "b/oak"]
    client.ingest(Item(id, None, {"old": "x"}, {"v": [0]}) for id in ids)
    return client


def test_doubtful_rows_are_named_and_change_nothing(stored):
    rows = b"sku,n\n001,a\n1,b\n002,c\n002,d\noak,e\na/oak,f\na/oak,f\n,g"
    report = stored.apply_catalogue(rows, replace=True)
    assert [(row.row, row.reason) for row in report.unmatched_rows] == [
        (3, "row 2 names '001' more exactly"),
        (4, "2 rows that differ name '002'"),
        (5, "2 rows that differ name '002'"),
        (6, "could mean 'a/oak', 'b/oak'"),
        (9, "names no texture"),
    ]
    assert report.unmatched_textures == ["002", "b/oak"]
    assert stored.get_texture("001").metadata == {"sku": "001", "n": "a"}
    assert stored.get_texture("002").metadata == {"old": "x"}


@pytest.mark.parametrize("prices", [("1.250 €", "9,80 €"), ("$1,250", "$9.80")])
def test_a_word_among_prices_leaves_the_others_right(stored, prices):
    stored.apply_catalogue(f"id;price\n001;{prices[0]}\n002;{prices[1]}\na/oak;p.o.a.".encode())
    for where, ids in [
        ("price<=20", ["002"]),
        ("price>1000", ["001"]),
        ("price=p.o.a.", ["a/oak"]),
    ]:
        assert [texture.id for texture in stored.list_textures(where)] == ids


def test_a_shops_export_names_several_images_in_its_own_folders(run, client, folder):
    run("ingest", folder, *CHEAP)
    images = ", ".join(f"https://cdn.example/2026/{n}.png?v=1" for n in ("oak", "ash", "elm"))
    report = client.apply_catalogue(f'Name,Images\nOak,"{images}"\nBond,007.png\n'.encode())
    assert (report.id_column, report.unmatched_rows) == ("Images", [])
    names = {id: metadata.get("Name") for id, metadata in metadata_of(client).items()}
    assert names == {"wood/oak": "Oak", "wood/ash": "Oak", "007": "Bond", "spare": None}


def test_two_columns_that_could_name_the_textures_need_a_choice(stored):
    rows = b"rank,sku,sizes\n2,001,S/M\n1,002,S;L"
    with pytest.raises(InvalidArgument) as raised:
        stored.apply_catalogue(rows)
    assert raised.value.choice.options == ["rank", "sku"]
    assert stored.apply_catalogue(rows, id_column="SKU", dry_run=True).changes.changed == 2
    assert stored.get_texture("002").metadata == {"old": "x"}
    stored.apply_catalogue(rows, id_column="SKU", list_columns="sizes")
    assert stored.get_texture("002").metadata["sizes"] == ["S", "L"]


@pytest.mark.parametrize(
    ("cells", "beside", "expected"),
    [
        (("1,250", "0,5"), "x", ["1.250", "0.5"]),
        (("1,250", "9.5"), "x", ["1250", "9.5"]),
        (("1,250", "900"), "2,5", ["1.250", "900"]),
        (("1.250", "900"), "2,5", ["1250", "900"]),
        (("100.200", "100.300"), "2,5", ["100.200", "100.300"]),
        (("9,90 €", "n/a"), "x", ["9.90 €", "n/a"]),
        (("1,5", "red, blue"), "x", ["1,5", "red, blue"]),
        (("10,20", "30,60"), "2.5", ["10,20", "30,60"]),
        (("1.125", "2"), "x", ["1.125", "2"]),
    ],
)
def test_decimal_marks_are_read_by_their_column_and_table(stored, cells, beside, expected):
    stored.apply_catalogue(f"id;a;b\n001;{cells[0]};{beside}\n002;{cells[1]};{beside}".encode())
    assert [stored.get_texture(id).metadata["a"] for id in ("001", "002")] == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"id,a", "no rows"),
        (b"id\n001", "no column besides"),
        (b"id;a\n001;1,250\n002;900", "decimal comma or a thousands"),
        (b"id;a\n001;1.250\n002;900", "decimal point or a thousands"),
        (b"id;a\n001;1.250 EUR\n002;90 EUR", "decimal point or a thousands"),
        (b"001.jpg,5\n002.jpg,6", "put headings above it"),
        (b"sku,stock\nA,2\nB,30\nC,40\nD,50", "only 'stock' names textures"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(stored, content, cause):
    with pytest.raises(InvalidArgument, match=cause):
        stored.apply_catalogue(content)

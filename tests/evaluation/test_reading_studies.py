"""Studies as they are published."""

import json

import numpy as np
import pytest
from scipy.sparse import csc_array
from scipy.spatial.distance import pdist, squareform

from tests.evaluation.files import (
    NAMES,
    NUMBERS,
    SIMILARITY,
    assert_same,
    grid,
    mat,
    saved,
    text,
    xlsx,
)
from texsim_evaluation import JudgementError, Judgements, Options, read_judgements, read_study

TRIPLETS = Judgements.from_triplets([("x", "y", "z"), ("w", "z", "y"), ("y", "x", "w")])
PAIRS = Judgements.from_pairs([("x", "y", 7), ("y", "z", 2), ("x", "z", 4)])
NOTES = "Study of 2019, part 2\nEach row gives a b similarity, for one trial\n% by: A, B, C\n\n"


def read(content, **options):
    return read_judgements(content if isinstance(content, bytes) else content.encode(), **options)


@pytest.mark.parametrize("lost", [1, 2, 5])
@pytest.mark.parametrize("row", [0, 5, 11])
@pytest.mark.parametrize("labels", [None, NUMBERS])
@pytest.mark.parametrize("padded", [False, True])
def test_a_row_that_lost_cells_is_refused_by_its_line(padded, labels, row, lost):
    rows = grid(labels=labels)
    del rows[row + 1][3 : 3 + lost]
    files = [text([*rows[: row + 1], rows[row + 1] + [""] * lost * padded, *rows[row + 2 :]])]
    for content in files + [xlsx(data=rows)] * padded:
        with pytest.raises(JudgementError, match=f"line {row + 2} has {12 - lost} values, not 12"):
            read(content)


@pytest.mark.parametrize("upper", [False, True])
def test_a_triangle_may_have_short_rows_but_none_shorter_than_its_own(upper):
    rows = [row[at:] if upper else row[: at + 1] for at, row in enumerate(grid(header=None))]
    np.testing.assert_allclose(read(text([NAMES, *rows], " ")).similarity, SIMILARITY)
    del rows[6][1]
    with pytest.raises(JudgementError, match="line 8 has"):
        read(text([NAMES, *rows], " "))


def test_gaps_at_the_end_of_a_row_are_not_lost_cells():
    sparse = SIMILARITY.copy()
    sparse[3, -2:] = sparse[-2:, 3] = np.nan
    for content in (text(grid(sparse)), xlsx(data=grid(sparse))):
        np.testing.assert_allclose(read(content).similarity, sparse)


def test_a_damaged_sheet_is_not_passed_over_for_another():
    rows = grid()
    del rows[4][2]
    with pytest.raises(JudgementError, match="'matrix'") as refusal:
        read(xlsx(matrix=rows, kinds=[["texture", "class"], [1, "wood"], [2, "stone"]]))
    assert refusal.value.field == "part"


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(SIMILARITY.tolist(), indent=1),
        json.dumps({"study": "x", "ids": NUMBERS, "matrix": SIMILARITY.tolist()}),
        json.dumps(
            {row[0]: dict(zip(NUMBERS, row[1:], strict=True)) for row in grid(labels=NUMBERS)[1:]}
        ),
        text(grid(header=[f"V{n}" for n in NUMBERS], labels=NUMBERS, corner="id")),
        NOTES + text(grid(header=None), " \t ").decode(),
        mat(S=SIMILARITY, runs=np.array([np.eye(2), "x", np.array([])], object), file=np.zeros(0)),
        mat(
            S=SIMILARITY, shown=csc_array(SIMILARITY > 0.5), mixed=np.array([1, *NAMES[1:]], object)
        ),
    ],
    ids=range(7),
)
def test_a_matrix_is_found_among_other_things(content):
    truth = read(content)
    assert truth.ids == tuple(NUMBERS)
    np.testing.assert_allclose(truth.similarity, SIMILARITY)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("choice,anchor,a,b\na,x,y,z\nb,w,y,z\na,y,x,w", {}, TRIPLETS),
        (
            NOTES + "# anchor pos neg\nx  y z\n w z\ty\ny x w" + "\n" * 3,
            {"form": "triplets"},
            TRIPLETS,
        ),
        (NOTES + "0 1 2\n3 2 1\n1 0 3", {"form": "triplets", "ids": "xyzw"}, TRIPLETS),
        ("anchor,positive,negative\n1,2,3\n4,3,2\n2,1,4", {"ids": "xyzw"}, TRIPLETS),
        (
            saved(np.save, [[1.0, 2, 3], [4, 3, 2], [2, 1, 4]]),
            {"form": "triplets", "ids": "xyzw"},
            TRIPLETS,
        ),
        ("a,b,similarity\n1,2,7\n2,3,2\n1,3,4", {"ids": "wxyz", "first_number": 0}, PAIRS),
        (
            "a,b,similarity,Rating 2\nx,y,0,7\ny,z,0,2\nx,z,0,4",
            {"columns": {"similarity": "rating 2"}},
            PAIRS,
        ),
        (
            "Study\nms,l,r,s\n900,x,y,7\n800,y,z,2\n700,x,z,4",
            {"columns": {"a": 2, "b": 3, "similarity": 4}},
            PAIRS,
        ),
        ("900,x,y,7\n800,y,z,2\n700,x,z,4", {"columns": {"a": 2, "b": 3, "similarity": 4}}, PAIRS),
        (
            "one,two,mean\nx,y,7\ny,z,2\nx,z,4",
            {"columns": {"a": "one", "b": "two", "similarity": 3}},
            PAIRS,
        ),
        ('{"a": ["x", "y", "x"], "b": ["y", "z", "z"], "similarity": [7, 2, 4]}', {}, PAIRS),
    ],
    ids=range(11),
)
def test_lists_with_notes_numbers_or_chosen_columns(content, options, expected):
    assert_same(read(content, **options).matched_to(expected.ids), expected)


@pytest.mark.parametrize(
    "table",
    [
        "anchor,a,b,votes_a,votes_b\nx,y,z,2,1",
        "reference,left,right,left votes,right votes\nx,y,z,2,1",
        "anchor,positive,negative,n_pos,n_neg\nx,y,z,2,1",
        "anchor,positive,negative,count\nx,y,z,2\nx,z,y,1\nz,x,y,0",
    ],
)
def test_each_vote_is_an_answer(table):
    assert_same(read(table), Judgements.from_triplets([("x", "y", "z")] * 2 + [("x", "z", "y")]))


def test_rated_attributes_give_euclidean_distances():
    table = "trial,rater,texture,note,rough,shiny\n1,A,x,,0,0\n2,A,y,odd,2,4\n3,B,y,,4,\n4,A,z,,6,8"
    truth = read(table, form="attributes")
    assert (truth.form, truth.participant_count) == ("attributes", 2)
    np.testing.assert_allclose(truth.similarity[0], [1, 0.5, 0])
    np.testing.assert_allclose(read(table, attributes=["Shiny"]).similarity[1], [0.5, 1, 0.5])


def test_the_material_ratings_load_as_they_are(research_data):
    path = research_data / "material-samples" / "ratings.csv"
    distances = squareform(pdist(np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, 17))))
    names = np.loadtxt(path, str, delimiter=",", skiprows=1, usecols=0).tolist()
    truth = read(path.read_bytes()).subset(names)
    np.testing.assert_allclose(truth.similarity, 1 - distances / distances.max(), atol=1e-12)


def study(*contents, available=()):
    files = [(f"p{n}.csv", content, Options()) for n, content in enumerate(contents, 1)]
    return read_study(files, available)


def test_several_files_are_pooled_on_their_own_scale():
    first, second = b"a,b,similarity\n1,2,8\n1,3,2", b"a,b,similarity\n001,002,4\n002,003,3"
    truth = study(first, second, available=["001", "002", "003"])
    assert truth.participant_count == 2
    assert_same(
        truth, Judgements.from_pairs([("001", "002", 6), ("001", "003", 2), ("002", "003", 3)])
    )
    matrices = study(text(grid()), saved(np.save, SIMILARITY**2)).subset(NUMBERS)
    np.testing.assert_allclose(matrices.similarity, (SIMILARITY + SIMILARITY**2) / 2)
    piles = study(b"texture,group\nx,1\ny,1\nz,2", b"texture,group\nx,1\ny,2\nz,2")
    assert_same(piles, Judgements.from_groupings([["xy", "z"], ["x", "yz"]]))


def test_a_fault_in_one_of_several_files_names_it():
    good = b"a,b,similarity\nx,y,1"
    with pytest.raises(JudgementError, match=r"p2\.csv: line 2"):
        study(good, b"a,b,similarity\nx,y,high")
    with pytest.raises(JudgementError, match="p2 holds distance values"):
        study(good, b"a,b,distance\nx,y,1")


@pytest.mark.parametrize(
    ("content", "options", "cause", "field"),
    [
        ("a,b,rating\nx,y,3", {}, "similarities or distances", "values"),
        ("a,b,similarity,score\nx,y,1,0", {}, "could be the value", "columns"),
        ("foo,bar\nx,wood\ny,stone", {}, "no matrix", "form"),
        ("a,b,similarity\n1,2,7", {"ids": "wxyz"}, "number 0 or number 1", "first_number"),
        ("a,b,similarity\n0,4,7", {"ids": "wxyz"}, "numbered 0 to 4", ""),
        ("a,b,similarity\nx,y,1\nx,0.5\ny,z,1", {}, "line 3 has 2 cells", ""),
        (
            "a,b,similarity\nx,y,1",
            {"columns": {"similarity": "mean"}},
            "no column 'mean'",
            "columns",
        ),
        ("a,b,similarity\nx,y,1", {"columns": {"likeness": 3}}, "no role", ""),
        ("1 2\n1 2 3\n2 3 1\n3 1 2", {"form": "triplets"}, "line 1 has 2 cells", "columns"),
        ("anchor,a,b,votes a,votes b\nx,y,z,0.6,0.4", {}, "whole number of votes", ""),
        ("anchor,a,b,choice,votes a\nx,y,z,a,3", {}, "none holds those for the other", ""),
        ("texture,Ann,Bo\nw,1,1\nx,1,2\ny,2,2\nz,2,1", {}, "not square", "form"),
        ("1,2,x\n1,3,0.5\n2,3,0.7", {"form": "pairs", "values": "distance"}, "line 1: 'x'", ""),
        (
            "texture,rough,shiny\nx,1,2.5\ny,,3\nz,1,1",
            {},
            "'y' has no rating of 'rough'",
            "attributes",
        ),
        ("texture,rough,shiny\nx,1,2.5\nx,2,3\nz,1,1", {}, "line 3", ""),
    ],
)
def test_a_refusal_names_its_cause_and_the_choice_that_settles_it(content, options, cause, field):
    with pytest.raises(JudgementError, match=cause) as refusal:
        read(content, **options)
    assert refusal.value.field == field
    assert "--" not in str(refusal.value)


@pytest.mark.parametrize("folder", ["", "images/", "all/images/"])
@pytest.mark.parametrize("written", ["{}", "{}.png", "images/{}.jpg"])
def test_ids_that_differ_only_in_case_are_told_apart(written, folder):
    oak, loud, ash = (written.format(name) for name in ("oak", "OAK", "ash"))
    available = [folder + name for name in ("OAK", "ash", "oak")]
    rows = [["", oak, loud, ash], [oak, 1, 0.25, 0.5], [loud, 0.25, 1, 0], [ash, 0.5, 0, 1]]
    for content in (text(rows), f"a,b,similarity\n{oak},{loud},0.25\n{oak},{ash},0.5"):
        assert read(content).matched_to(available).similarity[2].tolist() == [0.25, 0.5, 1]

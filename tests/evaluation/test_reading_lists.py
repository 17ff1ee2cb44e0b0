import numpy as np
import pytest

from tests.evaluation.files import assert_same, xlsx
from texsim_evaluation import JudgementError, Judgements, read_judgements

PAIRS = Judgements.from_pairs([("x", "y", 0.75), ("y", "z", 0.25)])
RANKINGS = Judgements.from_rankings([("x", {"y": 1, "z": 2}), ("z", {"y": 1})])
TRIPLETS = Judgements.from_triplets([("3", "2", "1"), ("4", "1", "2")])
CLASSES = Judgements.from_classes({"x": "wood", "y": "wood", "z": "stone"})
EXAMPLES = [
    ("a,b,similarity\nx,y,0.75\ny,z,0.25\nx,z,", PAIRS),
    ("Rater,Distance (0-1),Image 1,Image 2\nann,0.25,x,y\nbo,0.75,y,z", PAIRS),
    (
        "participant,group,texture\nann,1,x\nann,1,y\nann,2,z\nbo,1,x\nbo,1,z",
        Judgements.from_groupings([[["x", "y"], ["z"]], [["x", "z"]]]),
    ),
    (
        "texture,P1,P2\nx,1,big\ny,1,\nz,2,big",
        Judgements.from_groupings([[["x", "y"], ["z"]], [["x", "z"]]]),
    ),
    ("reference,target,position,similarity\nx,y,2,0.75\ny,z,1,0.25", PAIRS),
    (
        "query,1,2\n1,3,2\n2,3,1",
        Judgements.from_rankings([("1", {"3": 1, "2": 2}), ("2", {"3": 1, "1": 2})]),
    ),
    ("query,similarity rank,neighbour\nx,2,z\nx,1,y\nz,1,y", RANKINGS),
    (
        "anchor,a,b,choice\nx,y,z,z\ny,x,z,skip",
        Judgements.from_triplets([("x", "z", "y")]),
    ),
    ("query,rank,texture\nx,2,z\nx,1,y\nz,1,y", RANKINGS),
    ("query,rank 1,rank 2\nx,y,z\nz,y", RANKINGS),
    (
        "a,b,c,d,choice\nw,x,y,z,Left\nw,y,x,z,right\nw,z,x,y,same",
        Judgements.from_pair_of_pairs([("w", "x", "y", "z"), ("x", "z", "w", "y")]),
    ),
    ("anchor,positive,negative\n3,2,1\n4,1,2", TRIPLETS),
    ("anchor,a,b,choice\n3,1,2,right\n4,1,2,left", TRIPLETS),
    ("a,b,c,odd\nx,y,z,y", Judgements.from_triplets([("x", "z", "y"), ("z", "x", "y")])),
    ("a,b,similarity\nx,é,1\ne\u0301,z,0", Judgements.from_pairs([("x", "é", 1), ("é", "z", 0)])),
    ("file,label\nx,wood\ny,Wood.\nz,stone", CLASSES),
]


@pytest.mark.parametrize(("table", "expected"), EXAMPLES)
def test_each_form_is_known_by_its_headings_however_it_is_saved(table, expected):
    untidy = "\ufeffStudy 2\r\n\r\n" + table.replace(",", " ; ").replace("0.", "0,")
    workbook = xlsx(data=[line.split(",") for line in table.splitlines()])
    for content in (table.encode(), untidy.encode(), workbook):
        assert_same(read_judgements(content), expected)


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("x,y,0.75\ny,z,0.25", {"form": "pairs", "values": "similarity"}, PAIRS),
        ("a,b,rating\nx,y,0.25\ny,z,0.75", {"values": "distance"}, PAIRS),
        ("x y z\nz y", {"form": "rankings"}, RANKINGS),
        ("3,2,1\n4,1,2", {"form": "triplets"}, TRIPLETS),
        ("x,wood\ny,wood\nz,stone", {"form": "classes"}, CLASSES),
    ],
)
def test_options_stand_in_for_headings(table, options, expected):
    assert_same(read_judgements(table.encode(), **options), expected)


def test_one_querys_scores_are_not_mixed_with_anothers():
    truth = read_judgements(b"query,texture,similarity\nx,y,0.5\nx,z,0.25\ny,x,0.75")
    np.testing.assert_equal(truth.similarity[:2], [[1, 0.5, 0.25], [0.75, 1, np.nan]])


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("a,b,rating\nx,y,3", {}, "similarities or distances"),
        ("a,b,distance\nx,y,3", {"values": "similarity"}, "does not hold similarity"),
        ("a,b,similarity,distance\nx,y,1,0", {}, "choose the column"),
        ("a,b,rating,viewing distance\nx,y,3,50", {}, "choose the column"),
        ("a,b,similarity rank\nx,y,1", {}, "similarities or distances"),
        ("a,b,similarity (1=identical)\nx,y,1", {}, "similarities or distances"),
        ("anchor,positive,negative,response\nx,y,z,z", {}, "'positive' or 'response'"),
        ("texture,P1,P2\n1,1,0.5\n2,0.5,1", {}, "is no group"),
        ("a,b,similarity\nx,y,0,5", {}, "line 2 has 4 cells under 3"),
        ("a,b,similarity\nx,,0.5", {}, "line 2: column 2"),
        ("a,b,similarity", {}, "no judgements"),
        ("a,b,c,d,choice\nw,x,y,z,0", {}, "line 2: the choice '0'"),
        ("anchor,a,b,choice\n3,1,2,2\n4,2,1,1", {}, "sides or textures"),
        ("participant,group,texture\nann,NA,x", {}, "missing label"),
        ("query,1,2\nx,y,y", {}, "distinct"),
        ("texture,class\nx,wood\nx,stone", {}, "line 3"),
        ("foo,bar\nx,wood\ny,stone", {}, "'foo', 'bar'"),
        ("x,y\ny,z", {"form": "triplets"}, "query, nearer, farther"),
        ("x,y,0.5\ny,z,0.2\nx,z,0.1\nw,z,0.1", {}, "choose its form"),
    ],
)
def test_what_is_doubtful_is_refused_with_its_cause(table, options, cause):
    with pytest.raises(JudgementError, match=cause):
        read_judgements(table.encode(), **options)

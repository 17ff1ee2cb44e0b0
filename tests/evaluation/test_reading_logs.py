"""Results as experiment software and statistics packages leave them."""

import json
from itertools import combinations

import numpy as np
import pytest

from tests.evaluation.files import assert_same, text
from texsim_evaluation import JudgementError, Judgements, read_judgements
from texsim_evaluation.writing import write_judgements

RATED = [(a, b, place % 7) for place, (a, b) in enumerate(combinations("uvwxyz", 2))]
CHOSEN = Judgements.from_triplets([("x", "y", "z"), ("w", "z", "y")])
TRAITS = {"x": (1, 5), "y": (2, 3), "z": (7, 4), "w": (3, 3)}


def read(rows, separator=",", **options):
    return read_judgements(text(rows, separator), **options)


def test_screens_of_instructions_are_passed_over():
    header = ["screen", "stim1", "stim2", "similarity"]
    rows = [["welcome", "", "", ""], *(["trial", *row] for row in RATED), ["thanks", "", "", ""]]
    objects = [{k: v for k, v in zip(header, row, strict=True) if v != ""} for row in rows]
    for truth in (read([header, *rows]), read_judgements(json.dumps(objects).encode())):
        assert_same(truth, Judgements.from_pairs(RATED))
    for damaged in (["trial", "", "", 3], ["trial"]):
        with pytest.raises(JudgementError, match="line 2"):
            read([header, damaged, *rows])


def test_the_headings_of_mechanical_turk_and_r_are_understood():
    numbered = [[place, *row] for place, row in enumerate(RATED, 1)]
    turk = ["HITId", "Input.left_image", "Input.right_image", "Answer.similarity"]
    for truth in (read([turk, *numbered]), read([["a", "b", "similarity"], *numbered], " ")):
        assert_same(truth, Judgements.from_pairs(RATED))


def test_a_timing_is_never_taken_for_the_rating():
    rows = [[a, b, 0.1 * place, rating] for place, (a, b, rating) in enumerate(RATED)]
    truth = read([["a", "b", "rating.rt", "rating"], *rows], values="similarity")
    assert_same(truth, Judgements.from_pairs(RATED))
    with pytest.raises(JudgementError):
        read([["a", "b", "rating.rt", "key"], *rows], values="similarity")


def test_each_participant_may_have_a_column_of_ratings():
    rows = [[a, b, rating - 1, rating + 1, "NA"] for a, b, rating in RATED]
    truth = read([["a", "b", "P1", "P2", "P3"], *rows], values="similarity")
    assert truth.participant_count == 2
    assert_same(read_judgements(write_judgements(truth)), truth)
    listed = [(a, b, rating + step) for a, b, rating in RATED for step in (-1, 1)]
    assert_same(truth, Judgements.from_pairs(listed))


def test_attributes_may_have_a_row_each_and_timings_are_none_of_them():
    def wide(headings, *extra, **options):
        rows = [[id, *pair, *(pair[0] ** power for power in extra)] for id, pair in TRAITS.items()]
        return read([["texture", "rough", "gloss", *headings], *rows], form="attributes", **options)

    rows = [["texture", "attribute", "rating"]]
    for id, (rough, gloss) in TRAITS.items():
        rows += [[id, "rough", rough - 1], [id, "Rough", rough + 1], [id, "gloss", gloss]]
    for truth in (read(rows), read(rows, form="attributes"), wide(["RT (ms)", "gloss_sd"], 2, 3)):
        np.testing.assert_allclose(truth.similarity, wide([]).similarity)
    assert_same(read(rows, attributes=["gloss"]), wide([], attributes=["gloss"]))
    with pytest.raises(JudgementError, match="'w' has no rating of 'gloss'"):
        read(rows[:-1])


@pytest.mark.parametrize("missed", ["NA", "n/a", "None"])
def test_keys_and_missed_trials_are_understood(missed):
    rows = [[*"xyz", "ArrowLeft"], [*"wyz", "ArrowRight"], [*"xwz", missed]]
    assert_same(read([["ref_path", "left_path", "right_path", "response"], *rows]), CHOSEN)


@pytest.mark.parametrize("places", ["13", "02", "AC"])
def test_the_odd_one_may_be_given_by_its_place(places):
    header = ["image1", "image2", "image3", "choice"]
    rows = [header, [*"xyz", places[0]], [*"wxy", places[1]]]
    by_id = read([[*"abc", "odd"], [*"xyzx"], [*"wxyy"]])
    assert_same(read(rows, columns={"odd": "choice"}), by_id)
    with pytest.raises(JudgementError, match="give its column the role `odd`"):
        read(rows)


def test_places_that_could_count_from_0_or_1_are_refused():
    with pytest.raises(JudgementError, match="line 2"):
        read([[*"abc", "odd"], [*"xyz1"], [*"wxy2"]])

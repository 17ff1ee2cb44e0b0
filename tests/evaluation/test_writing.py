from dataclasses import replace

import numpy as np
import pytest

from tests.evaluation.files import NUMBERS, SIMILARITY
from tests.evaluation.test_reading_lists import EXAMPLES
from texsim_evaluation import Judgements, read_judgements, write_judgements

AWKWARD = ["=1+1", "007", "a", "b", "c", "é,;", '"q"', "x y", "-1", "query", "TRUE", "#3"]
TABLES = [
    *(table for table, _ in EXAMPLES),
    "query,texture,distance\nx,y,1.125\nx,z,900\ny,x,0.7500",
    "rater,anchor,positive,negative\nann,x,y,z\nbo,x,z,y\ncy,x,y,z",
    "query,1,2\nx,y,z\nx,z,y\nx,y,z\nz,y",
]
TRUTHS = [
    *(read_judgements(table.encode()) for table in TABLES),
    read_judgements(b"rater,id,rough,shiny\nann,x,1,2\nann,y,2,NA\nbo,y,3,1", form="attributes"),
    read_judgements(b"id,a,b,class\nx,1,2,0\ny,2,1,0\nz,0,0,5", attributes=["a", "b", "class"]),
    Judgements.from_matrix(NUMBERS, SIMILARITY),
    Judgements.from_matrix(AWKWARD, SIMILARITY),
    Judgements.from_classes({name: str(len(name) % 2) for name in AWKWARD}),
]


def order_in_rows(truth):
    return np.sign(truth.similarity[:, :, None] - truth.similarity[:, None, :])


@pytest.mark.parametrize("format", ["csv", "json"])
@pytest.mark.parametrize("truth", TRUTHS, ids=range(len(TRUTHS)))
def test_an_exported_truth_reads_back(truth, format):
    again = read_judgements(write_judgements(Judgements.from_bytes(truth.to_bytes()), format))
    assert (again.ids, again.form) == (truth.ids, truth.form)
    assert again.participant_count == truth.participant_count
    assert sorted(again.trials.tolist()) == sorted(truth.trials.tolist())
    np.testing.assert_allclose(again.similarity, truth.similarity)


@pytest.mark.parametrize("truth", TRUTHS, ids=range(len(TRUTHS)))
def test_a_truth_stored_without_its_answers_reads_back_in_the_same_order(truth):
    again = read_judgements(write_judgements(replace(truth, answers=None)), values="similarity")
    np.testing.assert_equal(order_in_rows(again.subset(truth.ids)), order_in_rows(truth))


def test_a_spreadsheet_would_run_no_id():
    assert b"'=1+1,'007" in write_judgements(Judgements.from_matrix(AWKWARD, SIMILARITY))

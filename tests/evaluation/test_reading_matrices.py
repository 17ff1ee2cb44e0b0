from zipfile import ZipFile

import numpy as np
import pytest
from scipy.sparse import csc_array
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore

from tests.evaluation.files import NAMES, NUMBERS, SIMILARITY, grid, mat, saved, text, xlsx
from texsim_evaluation import JudgementError, read_judgements

LOWER = np.where(np.tri(12), SIMILARITY, np.nan)
HOLLOW = np.where(np.eye(12), np.nan, SIMILARITY)
LAYOUTS = {
    "bare": {"header": None},
    "header": {},
    "labels": {"header": None, "labels": NUMBERS},
    "both": {"labels": NUMBERS},
    "named corner": {"labels": NUMBERS, "corner": "texture"},
    "zero corner": {"labels": NUMBERS, "corner": "0"},
    "named header": {"header": NAMES},
    "named labels": {"header": None, "labels": NAMES},
    "named both": {"header": NAMES, "labels": NAMES},
}
MATRICES = {
    "whole": SIMILARITY,
    "distances": 1 - SIMILARITY,
    "lower": LOWER,
    "upper": LOWER.T,
    "lower and zeros": np.tril(SIMILARITY),
    "upper distances and zeros": np.triu(1 - SIMILARITY),
}
SAVERS = {
    "csv": text,
    "tsv": lambda rows: text(rows, "\t"),
    "decimal commas": lambda rows: text(rows, ";").replace(b"0.", b"0,").replace(b"1.0", b"1"),
    "mark and CRLF": lambda rows: b"\xef\xbb\xbf" + text(rows, end="\r\n"),
    "title and note": lambda rows: text([["Study 2, spring"], [], *rows, [], ["End of data"]]),
    "blank rows": lambda rows: text(rows, end="\n,,\n\n"),
    "quoted": lambda rows: text([[f'"{cell}"' for cell in row] for row in rows]),
    "xlsx": lambda rows: xlsx(notes=[["Read me"]], data=[["Title"], *(["", *row] for row in rows)]),
}


def assert_is_the_matrix(truth, ids=NUMBERS):
    assert truth.ids == tuple(ids)
    np.testing.assert_allclose(truth.similarity, SIMILARITY, atol=1e-7)


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("matrix", MATRICES)
def test_every_layout_gives_the_same_matrix(matrix, saver):
    for layout in LAYOUTS.values():
        truth = read_judgements(SAVERS[saver](grid(MATRICES[matrix], **layout)))
        assert_is_the_matrix(truth, NAMES if NAMES in layout.values() else NUMBERS)


@pytest.mark.parametrize("matrix", MATRICES)
@pytest.mark.parametrize("ids", [NUMBERS, NAMES])
def test_shuffled_rows_follow_their_labels_or_are_refused(matrix, ids):
    order = [0, *np.random.default_rng(0).permutation(12) + 1]
    labelled, bare = grid(MATRICES[matrix], ids, ids), grid(MATRICES[matrix], ids)
    assert_is_the_matrix(read_judgements(text([labelled[row] for row in order])), ids)
    for values in (None, "similarity", "distance"):
        with pytest.raises(JudgementError, match=r"another order|values, not"):
            read_judgements(text([bare[row] for row in order]), values=values)


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (saved(np.save, SIMILARITY.astype(np.float32)), NUMBERS),
        (saved(np.save, np.asfortranarray(LOWER)), NUMBERS),
        (saved(np.savez_compressed, S=SIMILARITY, names=NAMES), NAMES),
        (saved(np.savetxt, SIMILARITY), NUMBERS),
        (saved(np.savetxt, SIMILARITY, delimiter=",", header=",".join(NUMBERS)), NUMBERS),
        (mat(S=SIMILARITY, n=30, notes={"a": 1}), NUMBERS),
        (mat(False, D=1 - SIMILARITY, files=np.array(NAMES, object)), NAMES),
        (mat(S=csc_array(np.triu(SIMILARITY)), files=NAMES), NAMES),
        (mat(S=SIMILARITY, ids=np.arange(101.0, 113)), [str(n) for n in range(101, 113)]),
        (text([NAMES, *grid(header=None, labels=NAMES)], " "), NAMES),
        (text([NUMBERS, *grid(header=None, labels=NUMBERS)]), NUMBERS),
        (text(grid(header=[f"X{n}" for n in NUMBERS], labels=NUMBERS)), NUMBERS),
        (text(grid(header=[f"V{n}" for n in NUMBERS], labels=NUMBERS)), NUMBERS),
        (text(grid(header=[f"V{n}" for n in NUMBERS])), NUMBERS),
        (text(grid(labels=NUMBERS, corner="query")), NUMBERS),
        (text([[f"{cell:.2%}" for cell in row] for row in SIMILARITY]), NUMBERS),
        (
            text(grid(header=list("abcdefghijkl"), labels="abcdefghijkl", corner="score")),
            "abcdefghijkl",
        ),
    ],
    ids=range(17),
)
def test_files_from_numpy_matlab_and_r(content, ids):
    assert_is_the_matrix(read_judgements(content), ids)


@pytest.mark.parametrize("diagonal", [0, np.nan, -1, 999, np.inf])
def test_similarities_with_a_blanked_diagonal_are_never_taken_for_distances(diagonal):
    content = text(grid(np.where(np.eye(12), diagonal, SIMILARITY), labels=NUMBERS))
    with pytest.raises(JudgementError, match="similarities or distances"):
        read_judgements(content)
    assert_is_the_matrix(read_judgements(content, values="similarity"))


@pytest.mark.parametrize("diagonal", [0, 1])
@pytest.mark.parametrize("count", [5, 12, 20])
def test_noisy_ratings_are_not_taken_for_distances_on_the_word_of_the_diagonal(count, diagonal):
    random = np.random.default_rng(0)
    for _ in range(10):
        likeness = -zscore(pdist(random.random((count, 8))))
        ratings = squareform(random.normal(4 + 1.3 * likeness, 1.5).clip(1, 7).round())
        with pytest.raises(JudgementError, match="similarities or distances"):
            read_judgements(saved(np.save, ratings + diagonal * np.eye(count)))


def test_distances_with_a_high_diagonal_are_not_taken_for_similarities():
    content = saved(np.save, 1 - SIMILARITY + np.eye(12))
    with pytest.raises(JudgementError, match="similarities or distances"):
        read_judgements(content)
    assert_is_the_matrix(read_judgements(content, values="distance"))


def test_a_symmetric_matrix_is_in_order_whatever_its_diagonal():
    content = saved(np.save, np.where(np.eye(12), 0.7, SIMILARITY))
    assert_is_the_matrix(read_judgements(content, values="similarity"))


@pytest.mark.parametrize("ids", [NUMBERS, NAMES])
@pytest.mark.parametrize("triangle", [LOWER, LOWER.T])
def test_a_triangle_without_its_diagonal_needs_its_labels(triangle, ids):
    strict = np.where(np.eye(12), np.nan, triangle)
    assert_is_the_matrix(read_judgements(text(grid(strict, ids, ids)), values="similarity"), ids)
    for header in (None, ids):
        with pytest.raises(JudgementError):
            read_judgements(text(grid(strict, header)), values="similarity")


def test_real_matrices_with_a_zeroed_diagonal_are_told_from_their_distances(research_data):
    for path in ("pertex/similarity.csv", "ptd/grouping.csv"):
        similarity = read_judgements((research_data / path).read_bytes()).similarity
        truth = read_judgements(saved(np.save, 1 - similarity))
        np.testing.assert_allclose(truth.similarity, similarity, atol=1e-12)
        with pytest.raises(JudgementError, match="similarities or distances"):
            read_judgements(saved(np.save, similarity - np.eye(len(similarity))))


def test_a_name_settles_an_empty_diagonal_unless_the_values_contradict_it():
    content = text(grid(HOLLOW, labels=NUMBERS))
    assert_is_the_matrix(read_judgements(content, "similarity.csv"))
    with pytest.raises(JudgementError, match="similarities or distances"):
        read_judgements(content, "dissimilarity.csv")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "empty"),
        (text(grid()), {"values": "distance"}, "not distance values"),
        (text(grid(header=NAMES)), {"ids": NAMES}, "ids of its own"),
        (text(grid(header=None)), {"ids": NAMES[1:]}, "11 ids for a matrix of 12"),
        (text(grid()[:-1]), {}, "one is missing"),
        (text(grid()[:-2]), {}, "not square"),
        (text(grid(header=None)[:-1]), {}, "not square"),
        (text(grid(header=None)[1:]), {}, "not square"),
        (text(grid(header=NAMES, labels=NAMES)[:-1]), {}, "not square"),
        (text(grid(labels=NUMBERS)[:-1]), {}, "not square"),
        (text(grid(labels=["x", *NUMBERS[1:]])), {}, "row label 'x'"),
        (text(grid(header=["a"] * 12)), {}, "more than once"),
        (text(grid()).replace(b",1.0,", b",one,", 1), {}, "line 3: 'one' is not a number"),
        (text(grid()).replace(b",0.5683,", b",inf,", 1), {}, "infinite"),
        (b"0;1,250;900\n1,250;0;40\n900;40;0", {}, "thousands"),
        (b"0;1.250;900\n1.250;0;40\n900;40;0", {}, "line 1: '1.250' could"),
        (b"0;1.250;0,5\n1.250;0;40\n0,5;40;0", {}, "line 1: '1.250' could"),
        ("1,0\n0,1".encode("utf-16"), {}, "UTF-8"),
        (",é,b\né,1,0\nb,0,1".encode("cp1252"), {}, "not UTF-8"),
        (saved(lambda file: ZipFile(file, "w").writestr("content.xml", "")), {}, "neither xlsx"),
        (xlsx(a=grid(), b=grid()), {}, "'a', 'b' could be meant"),
        (mat(a=SIMILARITY, b=SIMILARITY), {"part": "c"}, "no part 'c'"),
        (saved(np.save, SIMILARITY[:5]), {}, r"\(5, 12\)"),
        (saved(np.save, SIMILARITY.astype(object)), {}, "pickled"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", {}, "-v7"),
    ],
    ids=range(25),
)
def test_what_is_doubtful_is_refused_with_its_cause(content, options, cause):
    with pytest.raises(JudgementError, match=cause):
        read_judgements(content, **options)


def test_options_supply_what_a_file_lacks():
    assert_is_the_matrix(read_judgements(text(grid(header=None)), ids=NAMES), NAMES)
    assert_is_the_matrix(read_judgements(xlsx(a=grid(np.eye(12)), b=grid()), part="b"))
    assert_is_the_matrix(read_judgements(mat(a=np.eye(3), b=SIMILARITY), part="b"))

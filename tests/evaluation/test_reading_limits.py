"""Oversized and damaged files."""

import gzip
import io
import tracemalloc
import zipfile
from contextlib import suppress
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csc_array

from tests.evaluation.files import NAMES, SIMILARITY, grid, mat, saved, text, xlsx
from tests.evaluation.test_reading_lists import EXAMPLES
from texsim_evaluation import JudgementError, errors, read_judgements
from texsim_evaluation.judgements import Form
from texsim_evaluation.reading import arrays
from texsim_evaluation.tables import json_tables
from texsim_evaluation.tables import text as text_tables

MEBIBYTE = 2**20


def npy_claiming(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


OVERSIZED = {
    "npy": lambda: npy_claiming((100_000, 100_000)),
    "flat npy": lambda: npy_claiming((2**40,)),
    "npz": lambda: zipped({"S.npy": npy_claiming((100_000, 100_000))}),
    "xlsx": lambda: zipped({"[Content_Types].xml": bytes(16 * MEBIBYTE)}),
    "mat": lambda: mat(S=np.zeros((1_500, 1_500))),
    "json": lambda: b"[" + b"[1, 2],\n" * 200_000,
    "votes": lambda: b"anchor,a,b,votes a,votes b\nx,y,z,3000000,3000000",
    "sparse mat": lambda: mat(S=csc_array((20_000, 20_000))),
    "gzip": lambda: gzip.compress((b" " * 999 + b"\n") * 16_000),
    "wide text": lambda: b"1," * 20_000,
    "tall text": lambda: b"1,2\n" * 20_000,
    "many classes": lambda: text([("id", "class"), *((n, n % 2) for n in range(5_001))]),
}


@pytest.mark.parametrize("kind", OVERSIZED)
def test_what_is_past_a_limit_is_refused_before_it_takes_memory(kind, monkeypatch):
    for module in (errors, arrays):
        monkeypatch.setattr(module, "MAX_BYTES", MEBIBYTE)
    monkeypatch.setattr(text_tables, "MAX_TEXT", MEBIBYTE)
    monkeypatch.setattr(json_tables, "MAX_JSON", MEBIBYTE)
    content = OVERSIZED[kind]()
    tracemalloc.start()
    try:
        with pytest.raises(JudgementError, match="limit"):
            read_judgements(content)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 5 * MEBIBYTE


def assert_sound_or_refused(content, **options):
    with suppress(JudgementError):
        truth = read_judgements(content, **options)
        assert truth.similarity.shape == (len(truth.ids),) * 2
        assert not ((truth.similarity < 0) | (truth.similarity > 1)).any()


SAMPLES = [
    *(table.encode() for table, _ in EXAMPLES),
    text(grid(SIMILARITY[:4, :4], NAMES[:4], NAMES[:4])),
    saved(np.save, SIMILARITY[:3, :3]),
    saved(np.savez, S=SIMILARITY[:3, :3], ids=NAMES[:3]),
    b'{"ids": ["x", "y"], "similarity": [[1, 0.5], [0.5, 1]]}',
    b'[{"a": "x", "b": "y", "similarity": 0.5}, {"a": "x", "b": "z", "similarity": 1}]',
    xlsx(data=grid()),
    gzip.compress(text(grid()), mtime=0),
]
CELLS = ["", "0", "1", "2", "3", "0.5", "0,5", "-1", "1e308", "nan", "inf", "a", "b", "c", "d", '"']
CELLS += ["query", "rank", "texture", "class", "similarity", "choice", "left", "participant"]


@settings(max_examples=400)
@given(st.sampled_from(SAMPLES), st.data())
def test_a_damaged_file_is_read_or_refused(sample, data):
    content = bytearray(sample)
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.integers(0, 4))] = data.draw(st.binary(max_size=4))
    assert_sound_or_refused(bytes(content))


def test_a_matlab_file_that_would_crash_its_reader_is_refused():
    content = bytearray(mat(False, S=SIMILARITY))
    content[176:178] = 200, 0  # the type of the matrix's numbers
    with pytest.raises(JudgementError, match="damaged"):
        read_judgements(bytes(content))


@settings(max_examples=400)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=6),
    st.sampled_from([None, None, *get_args(Form)]),
    st.sampled_from([None, "similarity", "distance"]),
)
def test_any_table_is_read_or_refused(table, form, values):
    assert_sound_or_refused(text(table, ";"), form=form, values=values)

"""One synthetic matrix, saved in the ways that people save one."""

import io

import numpy as np
import openpyxl
from scipy.io import savemat
from scipy.spatial.distance import cdist

_POINTS = np.random.default_rng(0).random((12, 2))
SIMILARITY = (1 - cdist(_POINTS, _POINTS) / 1.5).round(4)
NUMBERS = [str(number) for number in range(1, 13)]
NAMES = [f"{letter}.png" for letter in "abcdefghijkl"]


def grid(matrix=SIMILARITY, header=NUMBERS, labels=None, corner=""):
    rows = [["" if np.isnan(value) else value for value in row] for row in matrix.tolist()]
    if labels:
        rows = [[label, *row] for label, row in zip(labels, rows, strict=True)]
    return [[corner] * bool(labels) + header, *rows] if header else rows


def text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows).encode()


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def xlsx(**sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    return saved(workbook.save)


def assert_same(truth, expected):
    for name in ("ids", "form", "similarity", "trials"):
        np.testing.assert_equal(getattr(truth, name), getattr(expected, name))


def mat(compressed=True, **variables):
    return saved(savemat, variables, do_compression=compressed)

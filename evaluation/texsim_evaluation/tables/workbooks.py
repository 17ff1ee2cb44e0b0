"""The sheets of an xlsx file. Sizes are checked before anything is unpacked."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import repeat
from typing import Any

from texsim_evaluation.errors import InputError, check_byte_count, damage_reported
from texsim_evaluation.tables.rows import Row

ZIP_START = b"PK\x03\x04"
_MAX_MEMBERS = 1_000
_FORMULA = re.compile(rb"[<:]f[ >/]")
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


def open_archive(content: bytes) -> zipfile.ZipFile:
    with damage_reported("zip"):
        archive = zipfile.ZipFile(io.BytesIO(content))
    members = archive.infolist()
    if len(members) > _MAX_MEMBERS:
        raise InputError(f"the archive has more than the limit of {_MAX_MEMBERS:,} members")
    # zipfile stops at a member's declared size, and for these two methods unpacks no more.
    check_byte_count(sum(member.file_size for member in members))
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError("the archive uses a compression that xlsx and npz files do not")
    return archive


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "[Content_Types].xml" in archive.namelist()


def worksheets(content: bytes) -> dict[str, Iterator[Row]]:
    """The rows of each visible sheet."""
    archive = open_archive(content)
    if not is_workbook(archive):
        raise InputError("this zip archive is not xlsx; save it as xlsx or CSV")
    with damage_reported("xlsx"):
        values = _load(content, data_only=True)
        # openpyxl gives either a formula or its value, so seeing both takes a second reading.
        formulas = _load(content, data_only=False) if _has(archive, "sheet", _FORMULA) else None
        # Programs that cannot calculate store nothing or 0, and ask the spreadsheet to do it.
        placeholders = (None, 0) if _has(archive, "workbook", _NEVER_CALCULATED) else (None,)
        return {
            sheet.title: _rows(sheet, formulas and formulas[sheet.title], placeholders)
            for sheet in values.worksheets
            if sheet.sheet_state == "visible"
        }


def _load(content: bytes, data_only: bool) -> Any:
    import openpyxl  # slow to import

    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # the stated ones are often wrong
    return workbook


def _has(archive: zipfile.ZipFile, kind: str, pattern: re.Pattern[bytes]) -> bool:
    return any(pattern.search(archive.read(name)) for name in archive.namelist() if kind in name)


def _rows(values: Any, formulas: Any, placeholders: tuple[int | None, ...]) -> Iterator[Row]:
    with damage_reported("xlsx"):
        sources = formulas.iter_rows() if formulas else repeat(())
        for line, (cells, written) in enumerate(zip(values.iter_rows(), sources, strict=False), 1):
            for cell, source in zip(cells, written, strict=False):
                is_blank = cell.data_type == "n" and cell.value in placeholders
                if source.data_type == "f" and is_blank:
                    raise InputError(
                        f"cell {cell.coordinate} has a formula with no stored value; open the "
                        "file in a spreadsheet program and save it again"
                    )
            yield Row(line, [_text(cell) for cell in cells])


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) is int and set(cell.number_format) == {"0"}:  # shown as 007
        return str(value).zfill(len(cell.number_format))
    return str(value)

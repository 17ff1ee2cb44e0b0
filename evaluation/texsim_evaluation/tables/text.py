"""Text whose cells are parted by tabs, semicolons, commas, bars or white space."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from texsim_evaluation.errors import MAX_TEXTURES, InputError
from texsim_evaluation.tables.rows import HEAD_ROWS, Row, without_text_marks

MAX_TEXT = 512 * 2**20  # of gzipped text, which is never unpacked whole
_MAX_LINE = 300 * MAX_TEXTURES
_MAX_HEAD = 2**21  # characters, which are held while the delimiter is chosen
_QUOTED = re.compile(r'"[^"]*"')
_SPACED_NUMBERS = re.compile(r"(?=.*\d +[-+\d])[-+\d.eE\s]+")
_DECIMAL_COMMAS = re.compile(r"(?:[^,]*+(?<=\d),\d)++[^,]*+")


def text_lines(content: bytes) -> Iterator[str]:
    """Of UTF-8 text, gzipped or not."""
    file = io.BytesIO(content)
    unpacked = gzip.GzipFile(fileobj=file) if content.startswith(b"\x1f\x8b") else file
    text = io.TextIOWrapper(unpacked, encoding="utf-8-sig")
    total = 0
    try:
        while line := text.readline(_MAX_LINE):
            if (total := total + len(line)) > MAX_TEXT:
                raise InputError(f"the text is longer than the limit of {MAX_TEXT >> 20} MiB")
            yield line
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text or xlsx; save it as CSV UTF-8") from None
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"the gzip file is damaged: {error}") from None


def text_rows(lines: Iterable[str]) -> Iterator[Row]:
    lines = map(_checked, lines)
    head: list[str] = []
    for line in lines:
        # numpy.savetxt writes its header as a comment.
        head.append(line if head else line.removeprefix("# "))
        if len(head) > 2 * HEAD_ROWS or sum(map(len, head)) > _MAX_HEAD:
            break
    delimiter = _delimiter(head)
    # The added line is an empty row, unless an open quotation mark swallows it.
    whole: Iterable[str] = chain(head, lines, ["\n"])
    if delimiter == " ":
        whole = (line.replace("\t", " ").strip(" \n") + "\n" for line in whole)
    reader = csv.reader(whole, delimiter=delimiter, skipinitialspace=True)
    row, start = Row(0, []), 1
    try:
        for cells in reader:
            row = Row(start, without_text_marks(cells), len(cells))
            start = reader.line_num + 1
            yield row
    except csv.Error as error:
        raise InputError(f"line {start} is not a row of a table: {error}") from None
    if row.cells:
        raise InputError(f"line {row.line} opens a quotation that is never closed")


def _checked(line: str) -> str:
    if len(line) >= _MAX_LINE:
        raise InputError(f"a line is longer than the limit of {_MAX_LINE:,} characters")
    return line


def _delimiter(head: Sequence[str]) -> str:
    """The mark on the most lines. A comma may be decimal, so it loses a near draw."""
    filled = [line for line in _QUOTED.sub("", "".join(head)).split("\n") if line.strip()]
    lines = [line for line in filled if not line.startswith(("#", "%"))] or filled
    if _ends_in_spaced_rows(lines):
        return " "
    # The first lines may be notes, with a punctuation of their own.
    body = lines[len(lines) // 2 :] if len(lines) > 10 else lines
    counts = {mark: sum(mark in line for line in body) for mark in "\t;|,"}
    enough = max(*counts.values(), len(body) / 2) / 2
    marks = [mark for mark, count in counts.items() if count > enough]
    if "," in marks and _is_comma_separated(lines):
        return ","
    return marks[0] if marks else " "


def _ends_in_spaced_rows(lines: Sequence[str]) -> bool:
    if len(lines) > 1 and all(map(_SPACED_NUMBERS.fullmatch, lines[-2:])):
        return True
    last = [line for line in lines[-3:] if " " in line.strip() and not set(line) & set(";|,")]
    is_tabbed = all("\t" in line for line in last)
    return len(last) == 3 and len({len(line.split()) for line in last}) == 1 and not is_tabbed


def _is_comma_separated(lines: Sequence[str]) -> bool:
    """Cells may hold lists like `red;blue`. Then the header has the rows' commas alone."""
    commas = lines[-1].count(",")
    rows = [line for line in lines if line.count(",") == commas]
    if len(rows) <= len(lines) / 2 or _DECIMAL_COMMAS.fullmatch(lines[-1]):
        return False
    return commas > 0 and not set(rows[0]) & set("\t;|")

"""The file that spares a restart the training, coding and tuning."""

import logging
import zipfile
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from texsim_indexes.rows import Rows
from texsim_indexes.searcher import Effort, Searcher

FORMAT = 2  # raise it when anything in this file changes its meaning

log = logging.getLogger(__name__)


def save(searcher: Searcher, path: Path) -> None:
    """A failure is logged and not raised, as it only slows the next start."""
    count = len(searcher.rows.keys)
    fingerprint = _fingerprint(searcher.rows, count)
    parts = {
        "rows": {"count": count, "fingerprint": fingerprint, "trained_at": searcher.trained_at},
        "codes": searcher.codes.to_arrays() if searcher.codes else {},
        "file": searcher.inverted_file.to_arrays() if searcher.inverted_file else {},
        "effort": asdict(searcher.effort) if searcher.effort else {},
    }
    arrays = {f"{part}/{name}": parts[part][name] for part in parts for name in parts[part]}
    draft = path.with_suffix(".new")
    try:
        with draft.open("wb") as file:
            np.savez(file, **arrays)
        draft.replace(path)
    except OSError as error:
        log.warning("could not save %s: %s", path, error)
        with suppress(OSError):
            draft.unlink()


def load(rows: Rows, path: Path) -> Searcher:
    """What was saved, brought up to date; or the bare rows, if it is damaged or not theirs."""
    try:
        return _searcher(rows, _read(path)) if path.exists() else Searcher(rows)
    except Exception as error:  # damage can surface as almost any error of zipfile or numpy
        log.warning("ignoring %s: %s", path, error)
        return Searcher(rows)


def _read(path: Path) -> dict[str, dict[str, Any]]:
    parts: dict[str, dict[str, Any]] = defaultdict(dict)
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                array = np.lib.format.read_array(member)
                member.read()  # zipfile checks a member's CRC only at its end
            part, field = name.removesuffix(".npy").split("/")
            parts[part][field] = array if array.ndim else array.item()
    return parts


def _searcher(rows: Rows, parts: dict[str, dict[str, Any]]) -> Searcher:
    if parts["rows"]["fingerprint"] != _fingerprint(rows, parts["rows"]["count"]):
        raise ValueError("it describes other rows")
    codes = file = None
    if parts["codes"]:
        from texsim_indexes.compiled.codes import Codes

        codes = Codes.from_arrays(**parts["codes"])
    if parts["file"]:
        from texsim_indexes.inverted_file import InvertedFile

        file = InvertedFile.from_arrays(**parts["file"])
    effort = Effort(**parts["effort"]) if parts["effort"] else None
    return Searcher(rows, codes, file, effort, parts["rows"]["trained_at"]).over(rows)


def _fingerprint(rows: Rows, count: int) -> str:
    return f"{FORMAT} {rows.journal.id} {zlib.crc32(rows.keys[:count].data)}"

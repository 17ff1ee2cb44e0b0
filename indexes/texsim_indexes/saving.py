"""The file that spares a restart the fitting, coding and tuning."""

import logging
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_indexes.cells import Cells
from texsim_indexes.rows import Rows
from texsim_indexes.sketch import Embedding, Sketch
from texsim_indexes.snapshot import Effort, Snapshot

FORMAT = 1  # raise it when codes, margins or this file change their meaning

log = logging.getLogger(__name__)


def save(snapshot: Snapshot, path: Path) -> None:
    sketch, cells, effort = snapshot.sketch, snapshot.cells, snapshot.effort
    if sketch is None:
        path.unlink(missing_ok=True)
        return
    arrays: dict[str, Any] = {
        "fingerprint": _fingerprint(snapshot.rows, len(sketch.codes)),
        "exact_below": snapshot.exact_below,
        "fitted_at": snapshot.fitted_at,
        **sketch.embedding._asdict(),
        "axes": sketch.axes,
        "steps": sketch.steps,
        "codes": sketch.codes,
        "margins": sketch.margins,
    }
    if cells:
        arrays |= {"cells": cells.to_bytes(), "rotation": cells.rotation, "end": cells.end}
    if effort:
        arrays |= asdict(effort)
    draft = path.with_suffix(".new")
    try:
        with draft.open("wb") as file:
            np.savez(file, **arrays)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load(rows: Rows, path: Path) -> Snapshot:
    """What was saved, brought up to date; or the bare rows, if it is damaged or not theirs."""
    if not path.exists():
        return Snapshot(rows)
    try:
        return _snapshot(rows, _read(path)).over(rows)
    except Exception as error:  # damage can surface as almost any error of zipfile or numpy
        log.warning("ignoring %s: %s", path, error)
        return Snapshot(rows)


def _read(path: Path) -> dict[str, Any]:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                array: NDArray[Any] = np.lib.format.read_array(member)
                member.read()  # zipfile checks a member's CRC only at its end
            arrays[name.removesuffix(".npy")] = array if array.ndim else array.item()
    return arrays


def _snapshot(rows: Rows, saved: dict[str, Any]) -> Snapshot:
    if saved["fingerprint"] != _fingerprint(rows, len(saved["codes"])):
        raise ValueError("it describes other rows")
    embedding = Embedding(*(saved[field] for field in Embedding._fields))
    sketch = Sketch(embedding, saved["axes"], saved["steps"], saved["codes"], saved["margins"])
    cells = effort = None
    if "cells" in saved:
        cells = Cells.from_bytes(saved["cells"], saved["rotation"], saved["end"])
    if "patience" in saved:
        effort = Effort(saved["patience"], saved["probes"], saved["usual"])
    return Snapshot(rows, sketch, cells, effort, saved["exact_below"], saved["fitted_at"])


def _fingerprint(rows: Rows, count: int) -> str:
    return f"{FORMAT} {rows.layout} {zlib.crc32(rows.checksums(count).tobytes())}"

"""Calls on ground truths, evaluations and monitors."""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from texsim.errors import InvalidArgument
from texsim.rankers import RankerLike, ranker_text
from texsim.v1 import browsing
from texsim.v1.quality import (
    Check,
    CheckPage,
    Evaluation,
    EvaluationPage,
    Group,
    Grouping,
    JudgementFile,
    Monitor,
    MonitorPage,
    Truth,
    TruthAnalysis,
    TruthPage,
    TruthSource,
    Watch,
)
from texsim_client.connection import Connection, File

MAX_FILE_BYTES, MAX_TEXT_BYTES, LARGE_BYTES = 256 * 2**20, 512 * 2**20, 16 * 2**20
GZIP = 16 + zlib.MAX_WBITS

Files = File | JudgementFile | Iterable[File | JudgementFile]


def judgement_file(
    path: File,
    *,
    form: str = "",
    values: str = "",
    part: str = "",
    ids: Sequence[str] = (),
    first_number: int | None = None,
    columns: Mapping[str, str | int] | None = None,
    attributes: Sequence[str | int] = (),
) -> JudgementFile:
    """A file of judgements or rankings, with whatever it does not show about itself.

    `columns` gives a role such as "anchor" its column, by heading or by place from 1.
    """
    path = Path(path)
    is_text = path.suffix.lower() in (".csv", ".tsv", ".txt")
    limit = MAX_TEXT_BYTES if is_text else MAX_FILE_BYTES
    if path.stat().st_size > limit:
        raise InvalidArgument(f"{path} is over the limit of {limit >> 20} MiB")
    content = path.read_bytes()
    if is_text and len(content) > LARGE_BYTES:
        # gRPC and protobuf hold about seven copies of a request between them.
        packer = zlib.compressobj(wbits=GZIP, strategy=zlib.Z_HUFFMAN_ONLY)
        content = packer.compress(content) + packer.flush()
    chosen = {role: str(column) for role, column in (columns or {}).items()}
    rated = [attributes] if isinstance(attributes, str) else list(map(str, attributes))
    return JudgementFile(path.name, content, form, values, part, ids, first_number, chosen, rated)


def _loaded(files: Files) -> list[JudgementFile]:
    if isinstance(files, str | os.PathLike | JudgementFile):
        files = [files]
    return [file if isinstance(file, JudgementFile) else judgement_file(file) for file in files]


class QualityCalls(Connection):
    def create_truth(
        self,
        name: str,
        file: Files | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        groupings: Iterable[Iterable[Iterable[str]]] = (),
        trials: Iterable[Sequence[str]] = (),
        participants: Iterable[str] = (),
        metadata_key: str = "",
        folders: bool = False,
        isomap: int = 0,
        skip_unknown: bool = False,
        replace: bool = False,
    ) -> Truth:
        """Store human judgements, from one of these sources.

        file: one, or several of one form, each a participant's.
        labels: each texture's class.
        groupings: for each participant, their groups of ids.
        trials: (a, b, c, d) where a and b are the more alike pair, or (anchor, nearer, farther).
            `participants` may say who answered each.
        metadata_key, folders: classes from the textures' own metadata, or from their ids.
        """
        files = [] if file is None else _loaded(file)
        source = TruthSource(
            files[0] if len(files) == 1 else None,
            labels or {},
            [Grouping([Group(list(ids)) for ids in groups]) for groups in groupings],
            [Group(list(ids)) for ids in trials],
            metadata_key,
            folders,
            files if len(files) > 1 else (),
            list(participants),
        )
        return self._call(
            "CreateTruth",
            Truth,
            collection=self.collection,
            name=name,
            source=source,
            isomap=isomap,
            skip_unknown=skip_unknown,
            replace=replace,
        )

    def get_truth(self, name: str) -> Truth:
        return self._call("GetTruth", Truth, collection=self.collection, name=name)

    def list_truths(self) -> Iterator[Truth]:
        for page in self._pages("ListTruths", TruthPage, collection=self.collection):
            yield from page.truths

    def delete_truth(self, name: str) -> None:
        self._send("DeleteTruth", collection=self.collection, name=name)

    def export_truth(self, name: str, format: str = "csv") -> bytes:
        """As "csv" or "json" that `create_truth` reads back."""
        request = {"collection": self.collection, "name": name, "format": format}
        return self._call("ExportTruth", browsing.File, **request).content

    def analyse_truth(self, name: str, *, dimensions: int = 0, clusters: int = 0) -> TruthAnalysis:
        """Isomap's residual variance by dimension, and hierarchical clusters."""
        return self._call(
            "AnalyseTruth",
            TruthAnalysis,
            collection=self.collection,
            name=name,
            dimensions=dimensions,
            clusters=clusters,
        )

    def evaluate(
        self,
        truth: str,
        features: RankerLike | Iterable[RankerLike] = (),
        *,
        n: int | Sequence[int] = (),
        outside: Files = (),
        levels: bool = False,
        against: str | Evaluation = "",
    ) -> Evaluation:
        """Score rankers, and rankings made `outside`, against a ground truth.

        A mapping of weights is one mix, and a list holds separate rankers. By default they are the
        collection's ranker and each feature. `against` is an earlier evaluation, its name, or
        "last"; each result then has its `change`.
        """
        rankers = [features] if isinstance(features, str | Mapping) else features
        return self._call(
            "Evaluate",
            Evaluation,
            collection=self.collection,
            truth=truth,
            features=[ranker_text(ranker) for ranker in rankers if ranker],
            n=list(n) if isinstance(n, Iterable) else [n],
            outside=_loaded(outside),
            levels=levels,
            against=against if isinstance(against, str) else "",
            earlier=None if isinstance(against, str) else against,
        )

    def get_evaluation(self, name: str) -> Evaluation:
        return self._call("GetEvaluation", Evaluation, collection=self.collection, name=name)

    def list_evaluations(self) -> Iterator[Evaluation]:
        """Oldest first, without their queries."""
        for page in self._pages("ListEvaluations", EvaluationPage, collection=self.collection):
            yield from page.evaluations

    def create_monitor(
        self,
        name: str,
        *,
        truth: str = "",
        feature: RankerLike = "",
        minimums: Mapping[str, float] | None = None,
        maximums: Mapping[str, float] | None = None,
        max_drop: float | None = None,
        interval_seconds: float | None = None,
    ) -> Monitor:
        """Start watching a ranker, by default the collection's. The first check runs now."""
        ranker = ranker_text(feature) if feature else ""
        watch = Watch(truth, ranker, minimums or {}, max_drop, interval_seconds, maximums or {})
        return self._call(
            "CreateMonitor", Monitor, collection=self.collection, name=name, watch=watch
        )

    def get_monitor(self, name: str) -> Monitor:
        return self._call("GetMonitor", Monitor, collection=self.collection, name=name)

    def list_monitors(self) -> Iterator[Monitor]:
        for page in self._pages("ListMonitors", MonitorPage, collection=self.collection):
            yield from page.monitors

    def delete_monitor(self, name: str) -> None:
        self._send("DeleteMonitor", collection=self.collection, name=name)

    def run_monitor(self, name: str, *, rebaseline: bool = False) -> Monitor:
        """Check now. With `rebaseline`, today's readings become the ones to keep to."""
        return self._call(
            "RunMonitor", Monitor, collection=self.collection, name=name, rebaseline=rebaseline
        )

    def list_checks(self, monitor: str) -> Iterator[Check]:
        """A monitor's history, oldest first."""
        for page in self._pages("ListChecks", CheckPage, collection=self.collection, name=monitor):
            yield from page.checks

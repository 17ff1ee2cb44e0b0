"""The Quality service."""

from collections.abc import Sequence
from dataclasses import replace

from texsim.v1.browsing import File
from texsim.v1.quality import (
    CheckPage,
    Evaluation,
    EvaluationPage,
    JudgementFile,
    Monitor,
    MonitorPage,
    Truth,
    TruthAnalysis,
    TruthPage,
    TruthSource,
    Watch,
)
from texsim_server.collections.collection import Collection
from texsim_server.judging.results import outdated_truths
from texsim_server.quality import evaluations, history, monitors, traffic, truths
from texsim_server.quality.gauges import StoreGauges
from texsim_server.quality.recorder import Recorder
from texsim_server.quality.scheduler import Scheduler
from texsim_server.quality.stored_monitors import history_of, monitors_of
from texsim_server.quality.webhook import Webhook
from texsim_server.service import Service


class QualityApi:
    def __init__(self, service: Service) -> None:
        self._collections = service.collections
        self._webhook = Webhook(service.settings.webhook, service.replica)
        self._scheduler = Scheduler(service, self._webhook)
        self._recorder = Recorder(service)
        service.metrics.start_at_zero()
        service.metrics.registry.register(StoreGauges(service))

    def close(self) -> None:
        self._scheduler.close()
        self._recorder.close()

    def create_truth(
        self,
        collection: str,
        name: str,
        source: TruthSource,
        isomap: int,
        skip_unknown: bool,
        replace: bool,
    ) -> Truth:
        found = self._collections.get(collection)
        return truths.create_truth(found, name, source, isomap, skip_unknown, replace)

    def get_truth(self, collection: str, name: str) -> Truth:
        found = self._collections.get(collection)
        truth = truths.truths_of(found).get(name).describe()
        return replace(truth, outdated=name in outdated_truths(found))

    def list_truths(self, collection: str, page_size: int, page_token: str) -> TruthPage:
        found = self._collections.get(collection)
        page, token = truths.truths_of(found).page(page_size, page_token)
        described, outdated = [stored.describe() for stored in page], outdated_truths(found)
        return TruthPage([replace(t, outdated=t.name in outdated) for t in described], token)

    def delete_truth(self, collection: str, name: str) -> None:
        truths.delete_truth(self._collections.get(collection), name)

    def export_truth(self, collection: str, name: str, format: str) -> File:
        return truths.export_truth(self._collections.get(collection), name, format)

    def analyse_truth(
        self, collection: str, name: str, dimensions: int, clusters: int
    ) -> TruthAnalysis:
        return truths.analyse_truth(self._collections.get(collection), name, dimensions, clusters)

    def evaluate(
        self,
        collection: str,
        truth: str,
        features: Sequence[str],
        n: Sequence[int],
        outside: Sequence[JudgementFile],
        levels: bool,
        against: str,
        earlier: Evaluation | None,
    ) -> Evaluation:
        found = self._collections.get(collection)
        return evaluations.evaluate(found, truth, features, n, outside, levels, against, earlier)

    def get_evaluation(self, collection: str, name: str) -> Evaluation:
        return history.evaluations_of(self._collections.get(collection)).get(name).describe()

    def list_evaluations(self, collection: str, page_size: int, page_token: str) -> EvaluationPage:
        records = history.summaries_of(self._collections.get(collection))
        found, token = records.page(page_size, page_token)
        return EvaluationPage([summary.describe() for summary in found], token)

    def create_monitor(self, collection: str, name: str, watch: Watch) -> Monitor:
        found = self._collections.get(collection)
        self._recorder.record(found, at_once=True)
        monitors.create_monitor(found, name, watch)
        return self._after_check(found, name)

    def get_monitor(self, collection: str, name: str) -> Monitor:
        return monitors_of(self._collections.get(collection)).get(name).describe()

    def list_monitors(self, collection: str, page_size: int, page_token: str) -> MonitorPage:
        found, token = monitors_of(self._collections.get(collection)).page(page_size, page_token)
        return MonitorPage([stored.describe() for stored in found], token)

    def delete_monitor(self, collection: str, name: str) -> None:
        monitors.delete_monitor(self._collections.get(collection), name)

    def run_monitor(self, collection: str, name: str, rebaseline: bool) -> Monitor:
        found = self._collections.get(collection)
        self._recorder.record(found, at_once=True)
        monitors.run_monitor(found, name, rebaseline)
        if rebaseline:
            traffic.rebaseline(found)
        return self._after_check(found, name)

    def list_checks(self, collection: str, name: str, page_size: int, page_token: str) -> CheckPage:
        self.get_monitor(collection, name)
        records = history_of(self._collections.get(collection), name)
        found, token = records.page(page_size, page_token)
        return CheckPage([check.describe() for check in found], token)

    def _after_check(self, collection: Collection, name: str) -> Monitor:
        # A command's own server may stop before the scheduler would send the alert.
        self._webhook.deliver(collection, name)
        return monitors_of(collection).get(name).describe()

"""Ground truths, evaluations and monitors."""

from collections.abc import Sequence
from dataclasses import dataclass

from texsim.v1.quality import (
    CheckPage,
    Evaluation,
    EvaluationPage,
    JudgementFile,
    Monitor,
    MonitorPage,
    Truth,
    TruthPage,
    TruthSource,
    Watch,
)
from texsim_server.console.calls import TAKES_FILE, Api, File, api_router

router = api_router("/collections/{collection}")


@dataclass(frozen=True)
class Classes:
    """Each texture's class is this entry of its metadata, or by default its id's folder."""

    name: str
    metadata_key: str = ""
    replace: bool = False


@dataclass(frozen=True)
class NewEvaluation:
    truth: str
    features: Sequence[str] = ()
    n: Sequence[int] = ()


@dataclass(frozen=True)
class NewMonitor:
    name: str
    watch: Watch


@router.get("/truths", name="ListTruths")
def list_truths(api: Api, collection: str, page_size: int = 0, page_token: str = "") -> TruthPage:
    return api.quality.list_truths(collection, page_size, page_token)


@router.post("/truths", name="CreateTruth")
def create_truth_from_classes(api: Api, collection: str, new: Classes) -> Truth:
    source = TruthSource(metadata_key=new.metadata_key, folders=not new.metadata_key)
    return api.quality.create_truth(collection, new.name, source, 0, False, new.replace)


@router.post("/truths/file", name="CreateTruth", openapi_extra=TAKES_FILE)
def create_truth_from_file(
    api: Api,
    collection: str,
    name: str,
    file: File,
    file_name: str = "the file",
    form: str = "",
    values: str = "",
    part: str = "",
    isomap: int = 0,
    skip_unknown: bool = False,
    replace: bool = False,
) -> Truth:
    """From the file of judgements in the body. The parameters are those of gRPC's CreateTruth."""
    source = TruthSource(JudgementFile(file_name, file, form, values, part))
    return api.quality.create_truth(collection, name, source, isomap, skip_unknown, replace)


@router.get("/evaluations", name="ListEvaluations")
def list_evaluations(
    api: Api, collection: str, page_size: int = 0, page_token: str = ""
) -> EvaluationPage:
    """Oldest first, without their queries."""
    return api.quality.list_evaluations(collection, page_size, page_token)


@router.post("/evaluations", name="Evaluate")
def evaluate(api: Api, collection: str, new: NewEvaluation) -> Evaluation:
    return api.quality.evaluate(collection, new.truth, new.features, new.n, (), False)


@router.get("/evaluations/{name}", name="GetEvaluation")
def get_evaluation(api: Api, collection: str, name: str) -> Evaluation:
    return api.quality.get_evaluation(collection, name)


@router.get("/monitors", name="ListMonitors")
def list_monitors(
    api: Api, collection: str, page_size: int = 0, page_token: str = ""
) -> MonitorPage:
    return api.quality.list_monitors(collection, page_size, page_token)


@router.post("/monitors", name="CreateMonitor")
def create_monitor(api: Api, collection: str, new: NewMonitor) -> Monitor:
    return api.quality.create_monitor(collection, new.name, new.watch)


@router.get("/monitors/{name}/checks", name="ListChecks")
def list_checks(
    api: Api, collection: str, name: str, page_size: int = 0, page_token: str = ""
) -> CheckPage:
    return api.quality.list_checks(collection, name, page_size, page_token)


@router.post("/monitors/{name}/checks", name="RunMonitor")
def run_monitor(api: Api, collection: str, name: str) -> Monitor:
    return api.quality.run_monitor(collection, name, False)

"""The Python client of a texsim server."""

from texsim.errors import (
    AlreadyExists,
    Cancelled,
    Choice,
    DeadlineExceeded,
    FailedPrecondition,
    Failure,
    InvalidArgument,
    NotFound,
    PermissionDenied,
    ResourceExhausted,
    TexsimError,
    Unauthenticated,
    Unavailable,
)
from texsim.v1.collections import Collection, FeatureInfo, SuppliedFeature
from texsim.v1.experiments import Experiment
from texsim.v1.operations import Operation, State, Training
from texsim.v1.quality import Check, Evaluation, JudgementFile, Monitor, Result, Truth
from texsim.v1.textures import (
    Hit,
    ItemResult,
    Outcome,
    Precondition,
    Query,
    Region,
    SearchResult,
    Source,
    Texture,
    TextureUpdate,
    Vector,
)
from texsim_client.client import Client
from texsim_client.experiments import Participant
from texsim_client.filters import Not, Range
from texsim_client.inputs import Item, query
from texsim_client.quality import judgement_file

__all__ = [
    "AlreadyExists",
    "Cancelled",
    "Check",
    "Choice",
    "Client",
    "Collection",
    "DeadlineExceeded",
    "Evaluation",
    "Experiment",
    "FailedPrecondition",
    "Failure",
    "FeatureInfo",
    "Hit",
    "InvalidArgument",
    "Item",
    "ItemResult",
    "JudgementFile",
    "Monitor",
    "Not",
    "NotFound",
    "Operation",
    "Outcome",
    "Participant",
    "PermissionDenied",
    "Precondition",
    "Query",
    "Range",
    "Region",
    "ResourceExhausted",
    "Result",
    "SearchResult",
    "Source",
    "State",
    "SuppliedFeature",
    "TexsimError",
    "Texture",
    "TextureUpdate",
    "Training",
    "Truth",
    "Unauthenticated",
    "Unavailable",
    "Vector",
    "judgement_file",
    "query",
]

"""Collections, their features and their operations."""

from collections.abc import Sequence
from dataclasses import dataclass

from texsim.v1.collections import Catalogue, Collection, CollectionPage
from texsim.v1.operations import Operation, OperationPage
from texsim_features.decoding import IMAGE_SUFFIXES
from texsim_server.console.calls import Api, api_router

router = api_router()


@dataclass(frozen=True)
class NewCollection:
    name: str
    features: Sequence[str] = ()
    size: int | None = None


@dataclass(frozen=True)
class NewFeatures:
    add: Sequence[str]


@dataclass(frozen=True)
class Lesson:
    truth: str = ""
    feature: str = ""


@router.get("/collections", name="ListCollections")
def list_collections(api: Api, page_size: int = 0, page_token: str = "") -> CollectionPage:
    return api.collections.list_collections(page_size, page_token)


@router.post("/collections", name="CreateCollection")
def create_collection(api: Api, new: NewCollection) -> Collection:
    return api.collections.create_collection(new.name, new.features, new.size, ())


@router.get("/collections/{collection}", name="GetCollection")
def get_collection(api: Api, collection: str) -> Collection:
    return api.collections.get_collection(collection)


@router.post("/collections/{collection}/features", name="UpdateCollection")
def add_features(api: Api, collection: str, features: NewFeatures) -> Operation:
    """Extract more features from the stored originals."""
    return api.collections.update_collection(collection, features.add, (), ())


@router.post("/collections/{collection}/train", name="Train")
def train(api: Api, collection: str, lesson: Lesson) -> Operation:
    """Fit the collection's ranker to a ground truth, or its texton dictionary to its images."""
    return api.collections.train(collection, lesson.feature, lesson.truth)


@router.get("/operations", name="ListOperations")
def list_operations(api: Api, page_size: int = 0, page_token: str = "") -> OperationPage:
    return api.operations.list_operations(page_size, page_token)


@router.get("/operations/{name}", name="GetOperation")
def get_operation(api: Api, name: str) -> Operation:
    return api.operations.get_operation(name)


@router.post("/operations/{name}/cancel", name="CancelOperation", status_code=204)
def cancel_operation(api: Api, name: str) -> None:
    api.operations.cancel_operation(name)


@router.get("/features", name="ListFeatures")
def list_features(api: Api) -> Catalogue:
    return api.collections.list_features()


@router.get("/formats", name="ListFormats")
def list_formats() -> list[str]:
    """The suffixes of the image files that the server reads."""
    return sorted(IMAGE_SUFFIXES)

"""Calls on collections, their features and their operations."""

import time
from collections.abc import Callable, Iterator, Sequence

from texsim.errors import Cancelled
from texsim.rankers import RankerLike, ranker_text
from texsim.v1.collections import (
    Catalogue,
    Collection,
    CollectionPage,
    FeatureInfo,
    SuppliedFeature,
)
from texsim.v1.operations import Operation, OperationPage, State
from texsim_client.connection import Connection
from texsim_client.inputs import as_list


class CollectionCalls(Connection):
    def create_collection(
        self,
        features: str | Sequence[str] = (),
        *,
        size: int | None = None,
        supplied: Sequence[SuppliedFeature] = (),
        ranker: RankerLike = "",
    ) -> Collection:
        """Create this client's collection; by default with `look`, `perceptual` and `colour`.

        `ranker` is what searches use unless they name another: by default, the first feature.
        """
        return self._call(
            "CreateCollection",
            Collection,
            name=self.collection,
            features=as_list(features),
            size=size,
            supplied=supplied,
            ranker=ranker_text(ranker),
        )

    def get_collection(self) -> Collection:
        return self._call("GetCollection", Collection, name=self.collection)

    def list_collections(self) -> Iterator[Collection]:
        for page in self._pages("ListCollections", CollectionPage):
            yield from page.collections

    def delete_collection(self) -> None:
        """Delete this client's collection with all that it holds."""
        self._send("DeleteCollection", name=self.collection)

    def update_collection(
        self,
        *,
        add: str | Sequence[str] = (),
        drop: str | Sequence[str] = (),
        add_supplied: Sequence[SuppliedFeature] = (),
        ranker: RankerLike = "",
        add_defaults: bool = False,
    ) -> Operation:
        """Start changing the features and the default ranker. Pass the result to `wait`.

        `add_defaults` adds the features of a new collection, and takes its ranker.
        """
        return self._call(
            "UpdateCollection",
            Operation,
            name=self.collection,
            add=as_list(add),
            drop=as_list(drop),
            add_supplied=add_supplied,
            ranker=ranker_text(ranker),
            add_defaults=add_defaults,
        )

    def train(self, feature: RankerLike = "", *, truth: str = "") -> Operation:
        """Start fitting a texton dictionary, or a ranker to `truth`. Pass the result to `wait`."""
        return self._call(
            "Train",
            Operation,
            collection=self.collection,
            feature=ranker_text(feature),
            truth=truth,
        )

    def undo_training(self) -> Operation:
        """Start putting back what the last training replaced. Pass the result to `wait`."""
        return self._call("UndoTraining", Operation, collection=self.collection)

    def list_features(self) -> Sequence[FeatureInfo]:
        return self._call("ListFeatures", Catalogue).features

    def get_operation(self, name: str) -> Operation:
        return self._call("GetOperation", Operation, name=name)

    def list_operations(self, collection: str = "") -> Iterator[Operation]:
        """Oldest first; by default, of every collection."""
        for page in self._pages("ListOperations", OperationPage, collection=collection):
            yield from page.operations

    def cancel_operation(self, name: str) -> None:
        self._send("CancelOperation", name=name)

    def wait(
        self, operation: Operation, on_progress: Callable[[Operation], object] | None = None
    ) -> Operation:
        """The operation once it has succeeded. Raises if it fails or is cancelled."""
        pause = 0.01
        while operation.state is State.RUNNING:
            time.sleep(pause)
            pause = min(2 * pause, 0.25)
            operation = self.get_operation(operation.name)
            if on_progress:
                on_progress(operation)
        if operation.error:
            raise operation.error.exception()
        if operation.state is State.CANCELLED:
            raise Cancelled(f"operation {operation.name} was cancelled")
        return operation

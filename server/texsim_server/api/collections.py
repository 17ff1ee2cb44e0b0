"""The Collections service."""

from collections.abc import Sequence
from contextlib import suppress

from texsim.errors import NotFound
from texsim.rankers import parse_ranker
from texsim.v1.collections import Catalogue, Collection, CollectionPage, SuppliedFeature
from texsim.v1.operations import Operation
from texsim_features import DEFAULT_SIZE
from texsim_server.api.catalogue import feature_infos
from texsim_server.collections.config import DEFAULT_FEATURES, check_weights, new_entries
from texsim_server.collections.operations.training import plan_training
from texsim_server.collections.operations.undoing import plan_undo
from texsim_server.collections.operations.updates import plan_update
from texsim_server.service import Service


class CollectionsApi:
    def __init__(self, service: Service) -> None:
        self._collections = service.collections
        self._operations = service.operations

    def create_collection(
        self,
        name: str,
        features: Sequence[str],
        size: int | None,
        supplied: Sequence[SuppliedFeature],
        ranker: str,
    ) -> Collection:
        entries = new_entries(features if features or supplied else DEFAULT_FEATURES, supplied)
        size = DEFAULT_SIZE if size is None else size
        if not ranker and features and len(parse_ranker(features[0])) > 1:
            ranker = features[0]
        return self._collections.create(name, size, entries, ranker).describe()

    def get_collection(self, name: str) -> Collection:
        return self._collections.get(name).describe()

    def list_collections(self, page_size: int, page_token: str) -> CollectionPage:
        configs, token = self._collections.configs.page(page_size, page_token)
        found = []
        for config in configs:
            with suppress(NotFound):  # deleted since it was listed
                found.append(self.get_collection(config.name))
        return CollectionPage(found, token)

    def update_collection(
        self,
        name: str,
        add: Sequence[str],
        drop: Sequence[str],
        add_supplied: Sequence[SuppliedFeature],
        ranker: str,
        add_defaults: bool,
    ) -> Operation:
        collection = self._collections.get(name)
        if add_defaults:
            add, ranker = [*add, *DEFAULT_FEATURES], ranker or DEFAULT_FEATURES[0]
        update = plan_update(collection, add, drop, add_supplied, ranker)
        check_weights(update.add)
        return self._operations.submit(collection, update)

    def delete_collection(self, name: str) -> None:
        self._collections.delete(name)

    def train(self, collection: str, feature: str, truth: str) -> Operation:
        found = self._collections.get(collection)
        return self._operations.submit(found, plan_training(found, feature, truth))

    def undo_training(self, collection: str) -> Operation:
        found = self._collections.get(collection)
        return self._operations.submit(found, plan_undo(found))

    def list_features(self) -> Catalogue:
        return Catalogue(feature_infos())

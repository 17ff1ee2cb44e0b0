"""The Library service."""

from collections.abc import Sequence

from texsim.v1.library import CatalogueReport, Changes, Count, Duplicates, KeySummaries, ValuePage
from texsim.v1.textures import Condition, Metadata, TextureUpdate
from texsim_server.library import changing, facets
from texsim_server.library.matching import Matching
from texsim_server.service import Service
from texsim_server.serving.admission import reserve

TABLE_GROWTH = 10  # in memory, over its file


class LibraryApi:
    def __init__(self, service: Service) -> None:
        self._find = service.collections.get

    def count_textures(self, collection: str, where: Sequence[Condition]) -> Count:
        matching = Matching(self._find(collection), where)
        return Count(len(matching.versions), matching.unknown_keys)

    def list_keys(self, collection: str, where: Sequence[Condition]) -> KeySummaries:
        matching = Matching(self._find(collection), where)
        return KeySummaries(facets.key_summaries(matching), matching.unknown_keys)

    def list_values(
        self, collection: str, key: str, where: Sequence[Condition], page_size: int, page_token: str
    ) -> ValuePage:
        matching = Matching(self._find(collection), where)
        return facets.value_page(matching, key, page_size, page_token)

    def update_matching(
        self,
        collection: str,
        where: Sequence[Condition],
        metadata: Metadata,
        remove: Sequence[str],
        replace_metadata: bool,
        dry_run: bool,
        force: bool,
    ) -> Changes:
        matching = Matching(self._find(collection), where)
        update = TextureUpdate("", metadata, remove, replace_metadata)
        return changing.update_matching(matching, update, dry_run, force)

    def delete_matching(
        self, collection: str, where: Sequence[Condition], dry_run: bool, force: bool
    ) -> Changes:
        return changing.delete_matching(Matching(self._find(collection), where), dry_run, force)

    def apply_catalogue(
        self,
        collection: str,
        content: bytes,
        file_name: str,
        id_column: str,
        list_columns: Sequence[str],
        sheet: str,
        replace_metadata: bool,
        dry_run: bool,
    ) -> CatalogueReport:
        from texsim_server.library.catalogues import Catalogue  # the table reader is slow to load

        found = self._find(collection)
        reserve(TABLE_GROWTH * len(content), wait=True)
        catalogue = Catalogue(content, file_name, id_column, list_columns, sheet)
        paths = {row.id: row.source.path if row.source else "" for row in found.rows()}
        matched = catalogue.match(paths)
        updates = (
            TextureUpdate(id, matched.metadata(id), matched.empty_keys(id), replace_metadata)
            for id in matched.rows
        )
        return matched.report(changing.update_each(found, updates, dry_run))

    def find_duplicates(self, collection: str, where: Sequence[Condition]) -> Duplicates:
        from texsim_server.library.duplicates import find_duplicates  # as are OpenCV and FAISS

        return find_duplicates(Matching(self._find(collection), where))

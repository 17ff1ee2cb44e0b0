"""Calls on many textures at once. `where` is as in a search."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from texsim.v1.library import (
    CatalogueReport,
    Changes,
    Count,
    Duplicates,
    KeySummaries,
    ValueCount,
    ValuePage,
)
from texsim.v1.textures import Metadata
from texsim.wire import with_lists_apart
from texsim_client import inputs
from texsim_client.connection import Connection
from texsim_client.filters import Where, conditions


class LibraryCalls(Connection):
    def count_textures(self, where: Where = None) -> Count:
        return self._call(
            "CountTextures", Count, collection=self.collection, where=conditions(where)
        )

    def list_keys(self, where: Where = None) -> KeySummaries:
        """The metadata keys, with how many textures have each and the range of its numbers."""
        return self._call(
            "ListKeys", KeySummaries, collection=self.collection, where=conditions(where)
        )

    def list_values(self, key: str, where: Where = None) -> Iterator[ValueCount]:
        """A key's values with how many textures have each, the commonest first."""
        for page in self._pages(
            "ListValues", ValuePage, collection=self.collection, key=key, where=conditions(where)
        ):
            yield from page.values

    def update_matching(
        self,
        where: Where,
        metadata: Metadata | None = None,
        *,
        remove: str | Sequence[str] = (),
        replace: bool = False,
        dry_run: bool = False,
        force: bool = False,
    ) -> Changes:
        """Merge `metadata` into that of every texture that matches, or `replace` theirs by it.

        A filter that is empty or looks mistyped is refused, unless it is forced.
        """
        inputs.check_texture("", metadata or {})
        return self._call(
            "UpdateMatching",
            Changes,
            collection=self.collection,
            where=conditions(where),
            **with_lists_apart(metadata or {}),
            remove=inputs.as_list(remove),
            replace_metadata=replace,
            dry_run=dry_run,
            force=force,
        )

    def delete_matching(
        self, where: Where, *, dry_run: bool = False, force: bool = False
    ) -> Changes:
        """A filter that looks mistyped, or matches every texture, is refused unless forced."""
        return self._call(
            "DeleteMatching",
            Changes,
            collection=self.collection,
            where=conditions(where),
            dry_run=dry_run,
            force=force,
        )

    def apply_catalogue(
        self,
        table: str | os.PathLike[str] | bytes,
        *,
        id_column: str = "",
        list_columns: str | Sequence[str] = (),
        sheet: str = "",
        replace: bool = False,
        dry_run: bool = False,
    ) -> CatalogueReport:
        """Give each row of a CSV, xlsx or JSON file, as metadata, to the texture that it names."""
        return self._call(
            "ApplyCatalogue",
            CatalogueReport,
            collection=self.collection,
            content=table if isinstance(table, bytes) else inputs.read_file(Path(table)),
            file_name="" if isinstance(table, bytes) else Path(table).name,
            id_column=id_column,
            list_columns=inputs.as_list(list_columns),
            sheet=sheet,
            replace_metadata=replace,
            dry_run=dry_run,
        )

    def find_duplicates(self, where: Where = None) -> Duplicates:
        """Groups of copies. The first call on a collection reads every image."""
        return self._call(
            "FindDuplicates", Duplicates, collection=self.collection, where=conditions(where)
        )

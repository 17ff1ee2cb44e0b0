"""A table of products -> each texture's metadata."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from texsim.errors import Choice, InvalidArgument
from texsim.v1.library import MAX_NAMED, CatalogueReport, Changes, UnmatchedRow
from texsim_evaluation.errors import InputError, some_of
from texsim_evaluation.tables import read_table
from texsim_server.collections.metadata import nfc
from texsim_server.library.cells import Value, json_lists_in, lists_in, with_decimal_points
from texsim_server.library.naming import Names, is_file, is_of_files
from texsim_server.serving import limits

LIST_HEADINGS = ("tags", "keywords")


@dataclass(frozen=True)
class Matched:
    id_column: str
    keys: Sequence[str]
    rows: Mapping[str, Sequence[Value]]  # by id, with a value for each key
    unmatched_rows: Sequence[UnmatchedRow]
    unmatched_textures: Sequence[str]

    def metadata(self, id: str) -> dict[str, Value]:
        return {key: value for key, value in zip(self.keys, self.rows[id], strict=True) if value}

    def empty_keys(self, id: str) -> list[str]:
        return [key for key, value in zip(self.keys, self.rows[id], strict=True) if not value]

    def report(self, changes: Changes) -> CatalogueReport:
        rows, ids = self.unmatched_rows, self.unmatched_textures
        return CatalogueReport(
            self.id_column, changes, len(rows), rows[:MAX_NAMED], len(ids), ids[:MAX_NAMED]
        )


class Catalogue:
    """The arguments are those of ApplyCatalogue."""

    def __init__(
        self,
        content: bytes,
        file_name: str = "",
        id_column: str = "",
        list_columns: Sequence[str] = (),
        sheet: str = "",
    ) -> None:
        title = file_name[:200] or "the catalogue"
        try:
            table = read_table(content, part=sheet or None, heading=id_column)
            limits.check_count(table.header, "columns", limits.MAX_METADATA_ENTRIES + 1)
            rows = list(table.rows)
            self._id_place = table.column(id_column) if id_column else None
            self._list_places = {table.column(name) for name in list_columns}
        except InputError as error:
            choice = Choice("sheet", error.options) if error.field == "part" else None
            raise InvalidArgument(f"{title}: {error}", choice) from None
        if not rows:
            raise InvalidArgument(f"{title} has no rows under its header")
        self._header = [nfc(heading) for heading in table.header]
        self._lines = [row.line for row in rows]
        cells_by_column = zip(*(row.cells for row in rows), strict=True)
        self._columns = [list(map(nfc, cells)) for cells in cells_by_column]

    def match(self, paths: Mapping[str, str]) -> Matched:
        """`paths` has each texture's id, and the path of its file or ""."""
        names, place = Names(paths), self._id_place
        if place is None:
            place = names.naming_column(self._header, self._columns)
        if is_file(self._header[place]):
            raise InvalidArgument(
                f"the table starts with {self._header[place][:200]!r}: put headings above it"
            )
        values = self._values(place)
        if not values:
            raise InvalidArgument(f"the table has no column besides {self._header[place]!r}")
        rows = list(zip(*values.values(), strict=True))
        chosen, reasons = self._choose_rows(names, self._columns[place], rows)
        unmatched = [
            UnmatchedRow(self._lines[row], self._columns[place][row][:200], reasons[row])
            for row in sorted(reasons)
        ]
        by_id = {id: rows[row] for id, row in chosen.items()}
        without_row = sorted(paths.keys() - by_id.keys())
        return Matched(self._header[place], list(values), by_id, unmatched, without_row)

    def _values(self, id_place: int) -> dict[str, Sequence[Value]]:
        """A column that names the textures by something else than their file, a SKU, is kept."""
        values: dict[str, Sequence[Value]] = {}
        plain: dict[str, Sequence[str]] = {}
        for place, (key, cells) in enumerate(zip(self._header, self._columns, strict=True)):
            if place == id_place:
                if key.lower() not in ("", "id") and not is_of_files(key, cells):
                    values[key] = cells
            elif key and (place in self._list_places or key.lower() in LIST_HEADINGS):
                values[key] = lists_in(cells)
            elif key:
                values[key], plain[key] = json_lists_in(cells), cells
        return {**values, **with_decimal_points(plain)}

    def _choose_rows(
        self, names: Names, written: Sequence[str], rows: Sequence[Sequence[Value]]
    ) -> tuple[dict[str, int], dict[int, str]]:
        """Each texture's row, and why each other row has no texture."""
        claims, reasons = defaultdict(list), {}
        listed = ((row, name) for row, cell in enumerate(written) for name in names.listed_in(cell))
        for row, name in listed:
            looseness, ids = names.meant_by(name) if name else (0, ())
            if len(ids) == 1:
                claims[ids[0]].append((looseness, row))
            else:
                reasons[row] = f"could mean {some_of(sorted(ids))}" if ids else "names no texture"
        for claimed in claims.values():
            for _, row in claimed:
                reasons.pop(row, None)  # another of its files was found
        chosen = {}
        for id, claimed in claims.items():
            strictest, first = min(claimed)
            chosen[id] = first
            rivals = [row for looseness, row in claimed if looseness == strictest]
            if len(claimed) > len(rivals):
                reason = f"row {self._lines[first]} names {id!r} more exactly"
                reasons |= {row: reason for looseness, row in claimed if looseness > strictest}
            if len(rivals) > 1 and any(rows[row] != rows[first] for row in rivals):
                del chosen[id]
                reasons |= dict.fromkeys(rivals, f"{len(rivals):,} rows that differ name {id!r}")
        return chosen, reasons

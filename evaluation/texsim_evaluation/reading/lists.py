"""Tables with one judgement a row. The headings tell the form; other columns are ignored."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from texsim_evaluation.errors import MAX_ROWS, JudgementError, some_of
from texsim_evaluation.judgements import Form, Judgements, Values
from texsim_evaluation.matching import loosely
from texsim_evaluation.reading.direction import SAY_WHICH, direction_named
from texsim_evaluation.reading.rows import MISSING, Numbers, Row, number

_THING = "(?:id|texture|image|img|item|stimulus|stim|file|filename|name|option|var)(?:id|name)?"
_PERSON = "participant|subject|observer|session|rater|user|judge|person"
_HEADINGS = {
    "a": f"(?:{_THING})?a|{_THING}1|first|left[a1]|a1|pair1[a1]|left|source",
    "b": f"(?:{_THING})?b|{_THING}2|second|left[b2]|a2|pair1[b2]|right|target",
    "c": f"(?:{_THING})?c|{_THING}3|third|right[a1]|b1|pair2[a1]",
    "d": f"(?:{_THING})?d|{_THING}4|fourth|right[b2]|b2|pair2[b2]",
    "query": f"(?:query|anchor|reference|ref)(?:{_THING})?",
    "texture": f"{_THING}|path|result|candidate|hit|target|neighbou?r|match",
    "nearer": "positive|pos|nearer|near|closer|chosen|winner|moresimilar",
    "farther": "negative|neg|farther|far|further|rejected|loser|lesssimilar",
    "odd": "odd|oddone|oddoneout",
    "choice": "choice|answer|response|chosen|winner|moresimilar|morealike",
    "value": ".*(?:similarity|distance|rating|score).*|sim|dist|dissim|value|difference",
    "rank": "(?:similarity)?rank|position|place",
    "participant": f"(?:{_PERSON})(?:id)?",
    "participants": f"(?:{_PERSON}|p)[0-9]+",
    "group": "(?:group|pile|cluster)(?:id|name)?",
    "class": "(?:class|label|category|material|group|cluster)(?:id|name)?",
}
_FIRST = {"left", "l", "first", "1", "a", "ab"}
_SECOND = {"right", "r", "second", "2", "b", "cd"}
_NEITHER = {"", "same", "tie", "equal", "skip", "skipped"}


@dataclass(frozen=True)
class Table:
    """The rows under a header, and which column plays which role."""

    rows: Iterable[Row]
    columns: Mapping[str, int]
    header: Sequence[str]
    values: Values | None

    def checked_rows(self) -> Iterator[Row]:
        for line, cells in self.rows:
            if cells == self.header or (len(cells) == 1 and cells[0].startswith("#")):
                continue
            if self.header and len(cells) > len(self.header) and "..." not in self.columns:
                raise JudgementError(
                    f"line {line} has {len(cells)} cells under {len(self.header)} headings"
                )
            yield Row(line, cells)

    def record(self, line: int, cells: Sequence[str], roles: Sequence[str]) -> list[str]:
        record = []
        for role in roles:
            at = self.columns.get(role)
            record.append(cells[at] if at is not None and at < len(cells) else "")
            if not record[-1] and at is not None and role not in ("value", "choice"):
                raise JudgementError(f"line {line}: column {at + 1} ({role}) is empty")
        return record

    def records(self, *roles: str) -> Iterator[tuple[int, list[str]]]:
        """Each row's line and its cells for these roles."""
        return ((line, self.record(line, cells, roles)) for line, cells in self.checked_rows())


def _pairs(table: Table) -> Judgements:
    heading = table.header[table.columns["value"]] if table.header else ""
    named = direction_named(heading)
    if named and table.values not in (None, named):
        raise JudgementError(f"the column {heading!r} does not hold {table.values} values")
    values = table.values or named
    if values is None:
        raise JudgementError(f"the ratings could be similarities or distances; {SAY_WHICH}")
    numbers = Numbers()
    has_queries = not {"a", "b"} <= table.columns.keys()
    roles = ("query", "texture") if has_queries else ("a", "b")
    cells = [
        (a, b, numbers.read(line, [value]).item())
        for line, (a, b, value) in table.records(*roles, "value")
    ]
    numbers.check()
    ratings = [row for row in cells if not math.isnan(row[2])]
    pairs = {(a, b) for a, b, _ in ratings if a != b} if has_queries else set()
    # A table that lists each pair once means it both ways round.
    return Judgements.from_pairs(ratings, values, directed=any((b, a) in pairs for a, b in pairs))


def _label(line: int, cell: str) -> str:
    """Labels that differ only in case, spacing or Unicode form are one label."""
    if cell.lower() in ("na", "n/a", "nan", "null") or cell.startswith(("#N/A", "#REF!", "#DIV")):
        raise JudgementError(
            f"line {line}: {cell!r} marks a missing label; fill in or drop the row"
        )
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())


def _groupings(table: Table) -> Judgements:
    sessions: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for line, (participant, group, texture) in table.records("participant", "group", "texture"):
        sessions[_label(line, participant)][_label(line, group)].append(texture)
    return Judgements.from_groupings([list(groups.values()) for groups in sessions.values()])


def _grouping_columns(table: Table) -> Judgements:
    """A row a texture and a column a participant, who did not see it if the cell is empty."""
    columns = _roles(table.header)["participants"]
    sessions: dict[int, dict[str, list[str]]] = {column: defaultdict(list) for column in columns}
    for line, cells in table.checked_rows():
        (texture,) = table.record(line, cells, ["texture"])
        for column, groups in sessions.items():
            label = cells[column] if column < len(cells) else ""
            if label.lower() in MISSING:
                continue
            if not (number(label) or 0.0).is_integer():
                raise JudgementError(
                    f"line {line}: {label!r} is no group; if this is a matrix, give --form matrix"
                )
            groups[_label(line, label)].append(texture)
    return Judgements.from_groupings([list(groups.values()) for groups in sessions.values()])


def _classes(table: Table) -> Judgements:
    labels: dict[str, str] = {}
    for line, (texture, label) in table.records("texture", "class"):
        if labels.setdefault(texture, _label(line, label)) != _label(line, label):
            raise JudgementError(f"line {line}: {texture!r} is already in another class")
    return Judgements.from_classes(labels)


def _ranks(table: Table) -> Judgements:
    lists: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for line, (who, query, texture, cell) in table.records(
        "participant", "query", "texture", "rank"
    ):
        rank = number(cell)
        if rank is None or not math.isfinite(rank):
            raise JudgementError(f"line {line}: the rank {cell[:40]!r} is not a number")
        if lists[who, query].setdefault(texture, rank) != rank:
            raise JudgementError(f"line {line}: {texture!r} is ranked twice for {query!r}")
    return Judgements.from_rankings([(query, ranks) for (_, query), ranks in lists.items()])


def _ranked_rows(table: Table) -> Judgements:
    lists = []
    entries = 0
    start = table.columns["query"]
    for line, cells in table.checked_rows():
        query, *ranked = [cell for cell in cells[start:] if cell] or [""]
        if not ranked or not cells[start] or len(set(ranked)) < len(ranked):
            raise JudgementError(f"line {line} is not a query followed by distinct textures")
        if (entries := entries + len(ranked)) > 4 * MAX_ROWS:
            raise JudgementError(f"the lists hold more than the limit of {4 * MAX_ROWS:,} ids")
        lists.append((query, {name: float(rank) for rank, name in enumerate(ranked)}))
    return Judgements.from_rankings(lists)


def _chose_first(line: int, choice: str) -> bool | None:
    word = _squeezed(loosely(choice))
    if choice.startswith("-") or word not in _FIRST | _SECOND | _NEITHER:
        raise JudgementError(f"line {line}: the choice {choice[:40]!r} is not left, right or same")
    return None if word in _NEITHER else word in _FIRST


def _pair_of_pairs(table: Table) -> Judgements:
    answers = []
    for line, (a, b, c, d, choice) in table.records("a", "b", "c", "d", "choice"):
        if (first := _chose_first(line, choice)) is not None:
            answers.append((a, b, c, d) if first else (c, d, a, b))
    return Judgements.from_pair_of_pairs(answers)


def _triplets(table: Table) -> Judgements:
    if table.columns.get("choice") not in (None, table.columns["nearer"]):
        raise JudgementError(
            f"the answer could be {table.header[table.columns['nearer']]!r} or "
            f"{table.header[table.columns['choice']]!r}; name the columns anchor, a, b, choice, "
            "or remove the choice"
        )
    records = table.records("query", "nearer", "farther")
    return Judgements.from_triplets([(query, near, far) for _, (query, near, far) in records])


def _triplet_choices(table: Table) -> Judgements:
    records = [
        (line, cells)
        for line, cells in table.records("query", "a", "b", "choice")
        if cells[3].lower() not in _NEITHER
    ]
    # Whether `2` is a side or a texture is settled for the whole column, never row by row.
    by_id = all(choice in (a, b) for _, (_, a, b, choice) in records)
    choices = {choice.lower() for _, (*_, choice) in records}
    if by_id and choices and choices <= _FIRST | _SECOND:
        raise JudgementError("the choices could be sides or textures; write left and right")
    answers = []
    for line, (query, a, b, choice) in records:
        if (first := choice == a if by_id else _chose_first(line, choice)) is not None:
            answers.append((query, a, b) if first else (query, b, a))
    return Judgements.from_triplets(answers)


def _odd_ones_out(table: Table) -> Judgements:
    answers = []
    for line, (*shown, odd) in table.records("a", "b", "c", "odd"):
        alike = [texture for texture in shown if texture != odd]
        if len(alike) != 2:
            raise JudgementError(f"line {line}: {odd!r} is not one of {some_of(shown)}")
        answers += [(alike[0], alike[1], odd), (alike[1], alike[0], odd)]
    return Judgements.from_triplets(answers)


@dataclass(frozen=True)
class Layout:
    form: Form
    roles: tuple[str, ...]
    read: Callable[[Table], Judgements]


# The first that the headings fit is used. A form's first layout is also its order of columns
# when there are no known headings.
_LAYOUTS = (
    Layout("pair-of-pairs", ("a", "b", "c", "d", "choice"), _pair_of_pairs),
    Layout("triplets", ("query", "nearer", "farther"), _triplets),
    Layout("triplets", ("query", "a", "b", "choice"), _triplet_choices),
    Layout("triplets", ("a", "b", "c", "odd"), _odd_ones_out),
    Layout("rankings", ("query", "..."), _ranked_rows),
    Layout("rankings", ("query", "texture", "rank"), _ranks),
    Layout("pairs", ("a", "b", "value"), _pairs),
    Layout("pairs", ("query", "texture", "value"), _pairs),
    Layout("groupings", ("participant", "group", "texture"), _groupings),
    Layout("classes", ("texture", "class"), _classes),
    Layout("groupings", ("texture", "participants"), _grouping_columns),
)


def _squeezed(heading: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"[(\[][^()\[\]]*[)\]]", "", heading.lower()))


def _roles(header: Sequence[str]) -> dict[str, list[int]]:
    words = [_squeezed(heading[:100]) for heading in header]
    roles = {
        role: [index for index, word in enumerate(words) if re.fullmatch(pattern, word)]
        for role, pattern in _HEADINGS.items()
    }
    if len(roles["texture"]) > 1:  # then a bare `id` numbers the rows
        roles["texture"] = [index for index in roles["texture"] if words[index] != "id"]
    if roles["value"]:  # then a `position` may be on the screen
        roles["rank"] = [index for index in roles["rank"] if "rank" in words[index]]
    if len(roles["participants"]) < 2:
        roles["participants"] = []
    if roles["query"]:
        places = [re.sub(r"[a-z]", "", word) for word in words[roles["query"][0] + 1 :]]
        if places and places == [str(place + 1) for place in range(len(places))]:
            roles["..."] = [roles["query"][0] + 1]
    return {role: found for role, found in roles.items() if found}


def _is_matrix_header(head: Sequence[Row], index: int) -> bool:
    """Textures may be called a, b, c: then the headings label the rows too."""
    names, rows = head[index].cells[1:], [row.cells for row in head[index + 1 :]]
    if len(rows) < 2 or not all(row[0] in names for row in rows[:2]):
        return False
    # Lists of numbered textures under `query,1,2,3` look the same, but have no diagonal.
    diagonal = {"".join(row[1:][names.index(row[0]) :][:1]) for row in rows if row[0] in names}
    are_lists = all(len(set(row[1:])) == len(row) - 1 and "".join(row).isdecimal() for row in rows)
    return len(diagonal) == 1 or not are_lists


def read_list(
    head: Sequence[Row], rest: Iterable[Row], form: Form | None, values: Values | None
) -> Judgements | None:
    """None, with `rest` unread, if no form is given and no row of `head` is a known header."""
    layouts = [layout for layout in _LAYOUTS if form in (None, layout.form)]
    for index, (line, header) in enumerate(head):
        roles = _roles(header[:200])
        layout = next((it for it in layouts if roles.keys() >= set(it.roles)), None)
        if layout is None or (form is None and _is_matrix_header(head, index)):
            continue
        for role in layout.roles:
            if len(roles[role]) > 1 and role != "participants":
                twins = some_of([header[column] for column in roles[role]])
                raise JudgementError(f"line {line}: each of {twins} could be the {role}; keep one")
        columns = {role: found[0] for role, found in roles.items()}
        return layout.read(Table(chain(head[index + 1 :], rest), columns, header, values))
    if form is None:
        return None

    layout = layouts[0]
    body = [row for row in head if len(row.cells) > 1]
    if body and "..." not in layout.roles and len(body[0].cells) != len(layout.roles):
        raise JudgementError(
            f"line {body[0].line} has {len(body[0].cells)} cells; without known headings, "
            f"{form} need exactly these columns: {', '.join(layout.roles)}"
        )
    columns = {role: index for index, role in enumerate(layout.roles)}
    return layout.read(Table(chain(body, rest), columns, [], values))

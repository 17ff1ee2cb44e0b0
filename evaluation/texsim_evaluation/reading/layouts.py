"""Finding a listing's header, and from it the form. Columns that play no role are ignored."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from statistics import mode

from texsim_evaluation.answers import Answers, Form
from texsim_evaluation.errors import JudgementError, NoJudgements, some_of
from texsim_evaluation.matching import loosely
from texsim_evaluation.reading import attributes, lists, trials
from texsim_evaluation.reading.direction import direction_named
from texsim_evaluation.reading.headings import ROLE_NAMES, Roles, roles_in, roles_named
from texsim_evaluation.reading.listing import Listing, cell_at, is_comment
from texsim_evaluation.reading.options import Options
from texsim_evaluation.tables import Row, find_column
from texsim_evaluation.tables.numbers import MISSING, number

_MAX_HEADINGS = 200  # that are searched for roles
_FEWEST_NUMBERED_ROWS = 10
_VOTES = ("votes for a", "votes for b")
_OPTIONAL = ("participant", "votes", *_VOTES)


@dataclass(frozen=True)
class Layout:
    form: Form
    roles: tuple[str, ...]
    read: Callable[[Listing], Answers]


# The first that the headings fit is used. Without headings, the columns are in the order of a
# form's first layout.
_LAYOUTS = (
    Layout("pair-of-pairs", ("a", "b", "c", "d", "choice"), trials.pair_of_pairs),
    Layout("pair-of-pairs", ("a", "b", "c", "d", *_VOTES), trials.pair_of_pairs),
    Layout("triplets", ("query", "nearer", "farther"), trials.triplets),
    Layout("triplets", ("query", "a", "b", "choice"), trials.triplet_choices),
    Layout("triplets", ("query", "a", "b", *_VOTES), trials.triplet_choices),
    Layout("triplets", ("a", "b", "c", "odd"), trials.odd_ones_out),
    Layout("triplets", ("a", "b", "odd"), trials.odd_ones_out),
    Layout("rankings", ("query", "..."), lists.ranked_rows),
    Layout("rankings", ("query", "texture", "rank"), lists.ranks),
    Layout("pairs", ("a", "b", "value"), lists.pairs),
    Layout("pairs", ("query", "texture", "value"), lists.pairs),
    Layout("pairs", ("a", "b", "participants"), lists.pair_columns),
    Layout("groupings", ("participant", "group", "texture"), lists.groupings),
    Layout("classes", ("texture", "class"), lists.classes),
    Layout("groupings", ("texture", "participants"), lists.grouping_columns),
    Layout("attributes", ("texture",), attributes.in_columns),
    Layout("attributes", ("texture", "attribute name", "value"), attributes.in_rows),
)


def read_list(head: Sequence[Row], rest: Iterable[Row], options: Options) -> Answers | None:
    """None, with `rest` unread, if no option and no row of `head` says that this is a list."""
    if options.attributes:
        options = replace(options, form=options.form or "attributes")
    for role in options.columns:
        if set(roles_named(role)) <= {"row number", "participants", "attribute", "aside"}:
            message = f"{role!r} is no role of a column; the roles are {', '.join(ROLE_NAMES)}"
            raise JudgementError(message)
        options = replace(options, values=options.values or direction_named(role))
    is_list = bool(options.form or options.columns)
    if not head:
        return None

    start = _first_data_row(head, options.form) if is_list else 0
    by_place = bool(options.columns) and all(str(at).isdecimal() for at in options.columns.values())
    for index, row in enumerate(head):
        if by_place and index >= start and not _is_header(row):
            break
        header, below = _header_cells(row, head[-1]), head[index + 1 :]
        if _has_row_numbers_without_heading(header, below):
            header = ["", *header]
        if by_place and len(header) < len(head[-1].cells):
            continue
        found = _layout_under(row.line, header, below, options)
        if found and (is_list or not _is_matrix_header(header, below)):
            return _read(*found, header, below, rest, options)
    if not is_list:
        return None
    body = head[start:]
    return _read(*_layout_without_header(body, options), [], body, rest, options)


def _read(
    layout: Layout,
    roles: Roles,
    header: Sequence[str],
    body: Sequence[Row],
    rest: Iterable[Row],
    options: Options,
) -> Answers:
    columns = {role: found[0] for role, found in roles.items()}
    width = 0
    if "..." not in layout.roles and body:
        usual = mode(min(row.width, len(header)) if header else len(row.cells) for row in body)
        width = max(usual, *(columns[role] + 1 for role in layout.roles))
    is_rated = layout.read is attributes.in_columns
    rated = _attribute_columns(header, body, roles, options) if is_rated else []
    rows: Iterable[Row] = chain(body, rest)
    if header and "b" in layout.roles:
        shown = [columns[role] for role in layout.roles if role != "choice"]
        rows = (row for row in rows if not _shows_nothing(row, shown, len(header)))
    chosen = [str(name) for name in options.attributes]
    return layout.read(Listing(rows, columns, header, width, options.values, rated, chosen))


def _shows_nothing(row: Row, columns: Sequence[int], width: int) -> bool:
    """An experiment's log also has a row for each screen of instructions."""
    return row.width >= width and not any(cell_at(row, column) for column in columns)


def _layout_under(
    line: int, header: Sequence[str], below: Sequence[Row], options: Options
) -> tuple[Layout, Roles] | None:
    """If these cells are headings."""
    chosen = {role: find_column(header, str(name)) for role, name in options.columns.items()}
    if None in chosen.values():
        return None
    taken = set(chosen.values())
    roles = roles_in(
        ["" if at in taken else name for at, name in enumerate(header[:_MAX_HEADINGS])]
    )
    for name, column in chosen.items():
        roles |= {role: [column or 0] for role in roles_named(name)}

    # A note may use the same words, but has more of them than the rows have cells.
    reach = max((row.width for row in below[len(below) // 2 :]), default=len(header))
    for layout in _LAYOUTS:
        if options.form not in (None, layout.form) or not roles.keys() >= set(layout.roles):
            continue
        used = {roles[role][0] for role in (*layout.roles, *_OPTIONAL) if role in roles}
        if not taken <= used or max(roles[role][0] for role in layout.roles) >= reach:
            continue
        is_rated = layout.read is attributes.in_columns
        if is_rated and not _rates_attributes(header, below, roles, options):
            continue
        for role in layout.roles:
            if len(roles[role]) > 1 and role != "participants":
                twins = some_of([header[column] for column in roles[role]])
                message = f"line {line}: each of {twins} could be the {role}; choose the column"
                raise JudgementError(message, "columns", header)
        return layout, roles
    if roles.keys() >= {"a", "b", "c", "choice"} and not roles.keys() & {"d", "query"}:
        message = f"line {line}: if the choice is the odd one out, give its column the role `odd`"
        raise JudgementError(message, "columns", header)
    return None


def _layout_without_header(body: Sequence[Row], options: Options) -> tuple[Layout, Roles]:
    layouts = [layout for layout in _LAYOUTS if options.form in (None, layout.form)]
    if not body:
        raise NoJudgements("there are no judgements")
    if not options.columns:
        layout, count = layouts[0], len(body[0].cells)
        if count != len(layout.roles) and layout.form not in ("rankings", "attributes"):
            raise NoJudgements(
                f"line {body[0].line} has {count} cells; without known headings, {layout.form} "
                f"need exactly these columns: {', '.join(layout.roles)}; or choose the columns",
                "columns",
            )
        return layout, {role: [index] for index, role in enumerate(layout.roles)}

    places = [str(place + 1) for place in range(max(len(row.cells) for row in body))]
    if unknown := [str(name) for name in options.columns.values() if str(name) not in places]:
        raise NoJudgements(f"the table has no column {some_of(unknown)}", "columns")
    roles = {
        role: [int(place) - 1]
        for name, place in options.columns.items()
        for role in roles_named(name)
    }
    for layout in layouts:
        used = {roles[role][0] for role in (*layout.roles, *_OPTIONAL) if role in roles}
        if roles.keys() >= set(layout.roles) and len(used) == len(options.columns):
            return layout, roles
    message = f"the columns {some_of(list(options.columns))} are not those of a known form"
    raise NoJudgements(message, "columns")


def _header_cells(row: Row, last: Row) -> list[str]:
    """Without the mark that makes a header a comment."""
    is_commented = row.cells[0] in ("#", "%") and len(row.cells) == len(last.cells) + 1
    return row.cells[1:] if is_commented else row.cells


def _has_row_numbers_without_heading(header: Sequence[str], below: Sequence[Row]) -> bool:
    """As R's write.table leaves them. In a few rows, 1, 2, 3 could as well be ids."""
    return len(below) >= _FEWEST_NUMBERED_ROWS and all(
        row.width == len(header) + 1 and row.cells[0] == str(place)
        for place, row in enumerate(below, 1)
    )


def _is_header(row: Row) -> bool:
    """Single letters may be ids."""
    return sum(len(cell) > 1 and bool(roles_named(cell)) for cell in row.cells) > len(row.cells) / 2


def _first_data_row(head: Sequence[Row], form: Form | None) -> int:
    """Notes and unknown headings share no text with the rows, and have another shape."""
    body = head[len(head) // 2 :]
    while len(body) > 2 and _shape(body[0]) != _shape(body[-1]):
        body = body[1:]
    usual = mode(_shape(row) for row in reversed(body))

    def is_note(index: int) -> bool:
        cells = head[index].cells
        if len(cells) == 1 or cells[0].partition(" ")[0] in ("#", "%"):
            return True
        texts = [cell for cell in cells if number(cell) is None]
        rows = (row for row in head[index + 1 :] if _shape(row) == usual)
        if any(set(texts).intersection(row.cells) for row in rows):
            return False
        if form != "rankings" and len(cells) != len(usual):
            return 2 * len(texts) >= len(cells)
        return len(texts) == len(cells) and any(usual)

    return next((index for index in range(len(head)) if not is_note(index)), len(head))


def _shape(row: Row) -> tuple[bool, ...]:
    """Which of the first cells are numbers."""
    return tuple(number(cell) is not None for cell in row.cells[:_MAX_HEADINGS])


def _is_matrix_header(header: Sequence[str], below: Sequence[Row]) -> bool:
    """Textures may be called a, b, c: then the headings label the rows too, each once."""
    names = header[1:]
    rows = [row.cells for row in below if row.cells[0] in names]
    if len(below) < 2 or not all(row.cells[0] in names for row in below[:2]):
        return False
    if len({row[0] for row in rows}) < len(rows) or "choice" in roles_named(header[0]):
        return False
    # Lists of numbered textures under `query,1,2,3` look the same, but have no diagonal.
    diagonal = {"".join(row[1:][names.index(row[0]) :][:1]) for row in rows}
    are_lists = all(len(set(row[1:])) == len(row) - 1 and "".join(row).isdecimal() for row in rows)
    return len(diagonal) == 1 or not are_lists


def _rates_attributes(
    header: Sequence[str], below: Sequence[Row], roles: Roles, options: Options
) -> bool:
    """Unless the form is given, the table must not look like a matrix, groups or ranked lists."""
    if roles.keys() >= {"attribute name", "value"} and not _holds_numbers(
        below, roles["attribute name"][0]
    ):
        return False
    if options.form or "attribute" in roles:
        names = map(str, options.attributes)
        return len(header) > 1 and all(find_column(header, name) is not None for name in names)
    if roles.keys() & {"query", "a", "b", "odd", "choice", "nearer"}:
        return False
    columns = _attribute_columns(header, below, roles, options)
    textures = {loosely(cell_at(row, roles["texture"][0])) for row in below}
    if any(loosely(header[at]) in textures or number(header[at]) is not None for at in columns):
        return False
    ratings = (number(cell_at(row, at)) or 0 for row in below for at in columns)
    has_fractions = any(rating % 1 > 0 for rating in ratings)
    return has_fractions and 1 < len(columns) < len(below)


def _attribute_columns(
    header: Sequence[str], body: Sequence[Row], roles: Roles, options: Options
) -> list[int]:
    """Those chosen, or else all that hold numbers and play no other role."""
    names = header or [""] * max((len(row.cells) for row in body), default=0)
    chosen = [find_column(names, str(name)) for name in options.attributes]
    if None in chosen:
        missing = str(options.attributes[chosen.index(None)])
        raise JudgementError(f"the table has no column {missing!r}", "attributes", header)
    if chosen:
        return [column for column in chosen if column is not None]
    other_roles = ("texture", "participant", "row number", "aside")
    taken = {column for role in other_roles for column in roles.get(role, ())}
    rows = [row for row in body if row.cells != header and not is_comment(row.cells)]
    return [at for at in range(len(names)) if at not in taken and _holds_numbers(rows, at)]


def _holds_numbers(rows: Sequence[Row], column: int) -> bool:
    cells = (cell_at(row, column) for row in rows)
    return any(cell.lower() not in MISSING and _has_number(cell) for cell in cells)


def _has_number(cell: str) -> bool:
    """`1,234.5` counts, so that it is refused and not ignored."""
    return number(cell) is not None or not cell.strip("0123456789+-.,' \N{NO-BREAK SPACE}")

"""An HTTP request's parameters and JSON body -> the request message of its call."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError
from pydantic import TypeAdapter

from texsim.conditions import parse_condition
from texsim.errors import InvalidArgument
from texsim.v1.textures import Condition, Operator
from texsim.wire import Method, plain, with_lists_apart

Path = tuple[Any, ...]  # the descriptors of the fields that lead from a request to one of them
_BOOLEAN = TypeAdapter(bool)


class Parameters:
    """Each field is named by the shortest end of its path that no field above or before it has.

    So `options.n` is `n`, and `source.file.name` is `file_name` where the request has a `name`.
    """

    def __init__(self, method: Method, file: str) -> None:
        self._method = method
        self._file = file.split(".") if file else []
        self._fields: dict[str, Path] = {}
        pending: list[Path] = [(field,) for field in method.request.DESCRIPTOR.fields]
        for path in pending:
            names = [field.name for field in path]
            ends = ("_".join(names[start:]) for start in reversed(range(len(names))))
            self._fields[next(end for end in ends if end not in self._fields)] = path
            message = path[-1].message_type
            if message and (names == self._file[: len(names)] or _is_options(path)):
                pending += [(*path, field) for field in message.fields]
        self.paths = {name: path for name, path in self._fields.items() if _is_text(path[-1])}
        self.takes_ranker = "features" in self.paths and is_map(self.paths["features"][-1])
        self.takes_filter = "where" in self.paths  # `filter` adds conditions to it, one by one

    def request(self, given: Iterable[tuple[str, str]], body: dict[str, Any], file: bytes) -> Any:
        texts = defaultdict(list)
        for name, text in given:
            texts[name].append(text)
        if "like" in self.paths and len(texts.get("id", ())) > 1:
            texts["id"], texts["like"] = texts["id"][:1], texts["id"][1:] + texts["like"]
        filters = texts.pop("filter", []) if self.takes_filter else []
        fields: dict[str, Any] = {}
        if self.takes_ranker and texts.keys() & {"feature", "weight"}:
            weights = _weights(texts.pop("feature", []), texts.pop("weight", []))
            _put(fields, self._names("features"), weights)
        for name, value in _metadata_apart(body).items():
            _put(fields, self._names(name), value)
        for name in texts:
            if name not in self.paths:
                known = ", ".join(sorted(self.paths.keys() - {"collection"})) or "none"
                raise InvalidArgument(f"there is no parameter {name!r}; there are: {known}")
            _put(fields, self._names(name), _value(name, self.paths[name][-1], texts[name]))
        if self._file:
            _put(fields, self._file, "")  # so that a rival in its `oneof` is refused
        try:
            request = message = ParseDict(fields, self._method.request())
        except ParseError as error:
            raise InvalidArgument(str(error)) from None
        for text in filters:
            where = reduce(getattr, self._names("where"), request)
            where.add(**plain(parse_condition(text)))
        if self._file:
            for name in self._file[:-1]:
                message = getattr(message, name)
            setattr(message, self._file[-1], file)
        elif self._method.name == "CreateTruth" and not request.source.ListFields():
            request.source.folders = True
        return request

    def _names(self, name: str) -> list[str]:
        return [field.name for field in self._fields[name]] if name in self._fields else [name]


def is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _is_text(field: Any) -> bool:
    if is_map(field):
        return field.message_type.fields_by_name["value"].message_type is None
    if field.message_type:
        name = field.message_type.name
        return name in SPELLINGS and (name != "Query" or field.is_repeated)
    return bool(field.type != field.TYPE_BYTES)


def _is_options(path: Path) -> bool:
    """Whether it ends in one message, not met on the way, that is no file and has no spelling."""
    *above, field = path
    message = field.message_type
    if field.is_repeated or _is_text(field) or message in [each.message_type for each in above]:
        return False
    return all(inner.type != inner.TYPE_BYTES for inner in message.fields)


def _metadata_apart(value: Any) -> Any:
    """JSON, with each `metadata` in it as protobuf takes it. Replies mix strings and lists too."""
    if isinstance(value, list):
        return list(map(_metadata_apart, value))
    if not isinstance(value, dict):
        return value
    fields = {name: _metadata_apart(inner) for name, inner in value.items()}
    is_metadata = isinstance(value.get("metadata"), dict)
    return fields | with_lists_apart(value["metadata"]) if is_metadata else fields


def _put(fields: Any, names: Sequence[str], value: Any) -> None:
    for name in names[:-1]:
        fields = fields.setdefault(name, {}) if isinstance(fields, dict) else None
    if not isinstance(fields, dict) or names[-1] in fields:
        raise InvalidArgument(f"{'.'.join(names)} is given twice")
    fields[names[-1]] = value


def _value(name: str, field: Any, texts: Sequence[str]) -> Any:
    """As in protobuf's JSON, which reads a number from text."""
    values: Sequence[Any] = texts
    if is_map(field):
        return dict(map(_entry, texts))
    if field.message_type:
        values = SPELLINGS[field.message_type.name](texts)
    elif field.enum_type:
        values = [text.upper() for text in texts]
    elif field.type == field.TYPE_BOOL:
        try:
            values = [_BOOLEAN.validate_python(text) for text in texts]
        except ValueError:
            raise InvalidArgument(f"{name} is true or false") from None
    if len(values) > 1 and not field.is_repeated:
        raise InvalidArgument(f"{name} is given twice")
    return values if field.is_repeated else values[0]


def _entry(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise InvalidArgument(f"{text[:80]!r} is not KEY=VALUE")
    return key, value


def _weights(features: Sequence[str], weights: Sequence[str]) -> dict[str, str]:
    weights = weights or ["1"] * len(features)
    if not len(weights) == len(features) == len(set(features)):
        raise InvalidArgument("name each feature once, with one weight each or with none")
    return dict(zip(features, weights, strict=True))


def _regions(texts: Sequence[str]) -> list[Any]:
    if any(text and text.count(",") != 3 for text in texts):
        raise InvalidArgument("a region is X,Y,WIDTH,HEIGHT, such as 0,0,0.5,0.5")
    names = "x", "y", "width", "height"
    return [
        dict(zip(names, text.replace(" ", "").split(","), strict=True)) if text else None
        for text in texts
    ]


def _conditions(texts: Sequence[str]) -> list[Any]:
    """As a form's checkboxes are sent: where KEY=VALUE repeats a key, any of its values will do."""
    conditions: list[Condition] = []
    choices: dict[str, list[str]] = defaultdict(list)
    for condition in map(parse_condition, texts):
        if condition.operator is Operator.EQUALS and not condition.negate:
            choices[condition.key] += condition.values
        else:
            conditions.append(condition)
    return list(map(plain, [*(Condition(*choice) for choice in choices.items()), *conditions]))


def _stored(ids: Sequence[str]) -> list[Any]:
    return [{"id": id} for id in ids]


# The messages that a parameter spells as text: all its values -> those of its field.
SPELLINGS: dict[str, Callable[[Sequence[str]], list[Any]]] = {
    "Region": _regions,
    "Condition": _conditions,
    "Query": _stored,  # only where it is repeated
}

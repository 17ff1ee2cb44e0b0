"""Dataclasses <-> protobuf messages, matched by field name. The client and the server share it."""

import dataclasses
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from enum import Enum
from functools import cache
from importlib import import_module
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message_factory import GetMessageClass

from texsim import v1
from texsim.errors import InvalidArgument
from texsim.v1 import options_pb2
from texsim.v1.textures import Metadata

DEFAULT_ADDRESS = "127.0.0.1:50051"
# Trailers of an error: the call had not begun, so it is safe to repeat; its Choice, as JSON.
NOT_BEGUN_TRAILER = "texsim-not-begun"
CHOICE_TRAILER = "texsim-choice-bin"
# A call whose requests are not small gives their size, and the server waits for room to read them.
SMALL_BYTES = 2**20
SIZE_HEADER = "texsim-request-bytes"
MAX_IMAGE_BYTES = 512 * 2**20
MAX_MESSAGE_BYTES = MAX_IMAGE_BYTES + 2**20
MAX_BATCH = 1000
CHANNEL_OPTIONS = [
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
]

Shape = TypeVar("Shape")
Reader = Callable[[Any], Any]


class Method:
    """One call of the API, as its .proto file declares it."""

    def __init__(self, descriptor: Any) -> None:
        self.name: str = descriptor.name
        self.service: str = descriptor.containing_service.full_name
        self.request: Any = GetMessageClass(descriptor.input_type)
        self.response: Any = GetMessageClass(descriptor.output_type)
        self.streams_requests: bool = descriptor.client_streaming
        self.streams_responses: bool = descriptor.server_streaming
        self.shape = "_".join(
            "stream" if streams else "unary"
            for streams in (self.streams_requests, self.streams_responses)
        )
        options = descriptor.GetOptions()
        self.routes: list[options_pb2.Route] = list(options.Extensions[options_pb2.route])
        guest = options.Extensions[options_pb2.open_to]
        self.for_search_keys: bool = guest == options_pb2.SEARCH_KEYS
        self.for_participants: bool = guest == options_pb2.PARTICIPANTS
        level = options.idempotency_level
        self.read_only: bool = level == MethodOptions.NO_SIDE_EFFECTS
        self.safe_to_retry: bool = self.read_only or level == MethodOptions.IDEMPOTENT
        self.path = f"/{self.service}/{self.name}"


METHODS = {
    method.name: Method(method)
    for module in pkgutil.iter_modules(v1.__path__, "texsim.v1.")
    if module.name.endswith("_pb2")
    for service in import_module(module.name).DESCRIPTOR.services_by_name.values()
    for method in service.methods
}

_SCALARS = {str, bytes, int, float, bool, NoneType, datetime}
_CONTAINERS = {list, tuple, dict}


def plain(value: Any) -> Any:
    """Nested dataclasses as the dicts and lists that a message's constructor takes."""
    kind = type(value)
    if kind in _SCALARS:
        return value
    if kind is list or kind is tuple:
        return list(map(plain, value))
    if hasattr(kind, "__dataclass_fields__"):
        return _plain_fields(vars(value))
    if kind is dict or isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return value.name if isinstance(value, Enum) else value


def _plain_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """This runs for each hit. It leaves out empty containers, which protobuf is slow to make."""
    kept = {}
    for name, value in fields.items():
        if type(value) in _SCALARS:
            kept[name] = value
        elif type(value) in _CONTAINERS and not value:
            continue
        elif name == "metadata":
            kept.update(with_lists_apart(value))
        else:
            kept[name] = plain(value)
    return kept


def with_lists_apart(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """A protobuf map has one type of value, so the lists in metadata have a map of their own."""
    strings, lists = {}, {}
    for key, value in metadata.items():
        if isinstance(value, (list, tuple)):
            lists[key] = {"values": value}
        else:
            strings[key] = value
    return {"metadata": strings, "metadata_lists": lists} if lists else {"metadata": strings}


def _read_metadata(message: Any) -> Metadata:
    strings, lists = message.metadata, message.metadata_lists
    if not lists:
        return {key: strings[key] for key in sorted(strings)} if strings else {}
    if repeated := set(strings).intersection(lists):
        raise InvalidArgument(f"the metadata {min(repeated)[:80]!r} is both a string and a list")
    return dict(sorted([*strings.items(), *((key, list(lists[key].values)) for key in lists)]))


@cache
def reader(kind: Any, message: Any) -> Reader:
    """A function from messages with the descriptor `message` to the dataclass `kind`."""
    hints = get_type_hints(kind)
    readers = [field_reader(f.name, hints[f.name], message) for f in dataclasses.fields(kind)]
    return lambda source: kind(*[read(source) for read in readers])


def field_reader(name: str, hint: Any, message: Any) -> Reader:
    """A function from such messages to their field `name`, as the type `hint`."""
    if hint == Metadata:
        return _read_metadata
    get = attrgetter(name)
    if get_origin(hint) in (Union, UnionType):
        (present,) = (option for option in get_args(hint) if option is not NoneType)
        read = field_reader(name, present, message)
        return lambda source: read(source) if source.HasField(name) else None
    convert = _converter(hint, message.fields_by_name[name])
    return get if convert is None else lambda source: convert(get(source))


def _converter(hint: Any, field: Any) -> Reader | None:
    """None where protobuf's own value will do."""
    if get_origin(hint) in (Mapping, dict):
        value = _converter(get_args(hint)[1], field.message_type.fields_by_name["value"])
        if value is None:
            return lambda entries: {key: entries[key] for key in sorted(entries)} if entries else {}
        return lambda entries: {key: value(entries[key]) for key in sorted(entries)}
    if get_origin(hint) in (Sequence, list):
        item = _converter(get_args(hint)[0], field)
        return list if item is None else lambda items: list(map(item, items[:]))
    if hint is datetime:
        return lambda stamp: stamp.ToDatetime(UTC)
    if field.enum_type is not None:
        return lambda number: hint[_enum_name(field, number)]
    if field.message_type is not None:
        return reader(hint, field.message_type)
    return None


def _enum_name(field: Any, number: int) -> str:
    if number not in field.enum_type.values_by_number:
        raise InvalidArgument(f"{number} is no value of {field.name}")
    return str(field.enum_type.values_by_number[number].name)


def read(kind: type[Shape], message: Any) -> Shape:
    value: Shape = reader(kind, message.DESCRIPTOR)(message)  # type: ignore[arg-type]
    return value


def check_image_bytes(count: int) -> None:
    if count > MAX_IMAGE_BYTES:
        raise InvalidArgument(f"the image is over the limit of {MAX_IMAGE_BYTES >> 20} MiB")

"""The OpenAPI description of the routes, from the descriptors of their calls."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from texsim.v1.operations_pb2 import Failure
from texsim_server.console.calls import CallRoute
from texsim_server.console.parameters import is_map

Json = dict[str, Any]

_TYPES = {
    FieldDescriptor.CPPTYPE_STRING: "string",
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
    FieldDescriptor.CPPTYPE_DOUBLE: "number",
    FieldDescriptor.CPPTYPE_FLOAT: "number",
}
_TEXT = {"type": "string"}
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


def describe(routes: Sequence[CallRoute]) -> Json:
    paths: dict[str, Json] = {}
    schemas: Json = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.verb] = _operation(route, schemas)
    about = "The .proto files document each call, under its summary, and each field."
    keys = {"key": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "texsim", "version": version("texsim"), "description": about},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": keys},
        "security": [{"key": []}],
    }


def _operation(route: CallRoute, schemas: Json) -> Json:
    call, response = route.call, route.call.response.DESCRIPTOR
    parameters = {
        name: _parameter(path[-1], schemas) for name, path in route.parameters.paths.items()
    }
    if route.parameters.takes_ranker:
        parameters["feature"] = parameters["weight"] = {"type": "array", "items": _TEXT}
    if route.parameters.takes_filter:
        parameters["filter"] = parameters["where"]
    responses: Json = {"default": _json(_message(Failure.DESCRIPTOR, schemas), "An error")}
    if response.name == "Empty":
        responses["204"] = {"description": "Done"}
    elif response.name == "File":
        responses["200"] = {"description": "A file", "content": _FILE}
    elif reply := route.declared.reply:
        responses["200"] = _json(_field(response.fields_by_name[reply], schemas), reply)
    else:
        responses["200"] = _json(_message(response, schemas), response.name)
    operation = {
        "operationId": call.name + (f"_{n}" if (n := _place(route)) else ""),
        "summary": call.name,
        "tags": [call.service],
        "parameters": [
            {"name": name, "schema": schema}
            | ({"in": "path", "required": True} if f"{{{name}}}" in route.path else {"in": "query"})
            for name, schema in parameters.items()
        ],
        "responses": responses,
    }
    if route.declared.file:
        operation["requestBody"] = {"required": True, "content": _FILE}
    elif route.verb in ("post", "put"):
        schema = _message(call.request.DESCRIPTOR, schemas)
        operation["requestBody"] = _json(schema, "The fields that are not given as parameters")
    return operation


def _place(route: CallRoute) -> int:
    return route.call.routes.index(route.declared) if route.call.routes else 0


def _json(schema: Json, description: str) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _parameter(field: Any, schemas: Json) -> Json:
    if field.message_type is None:
        return _field(field, schemas)
    return {"type": "array", "items": _TEXT} if field.is_repeated else _TEXT


def _field(field: Any, schemas: Json) -> Json:
    if is_map(field):
        value = field.message_type.fields_by_name["value"]
        return {"type": "object", "additionalProperties": _field(value, schemas)}
    schema: Json = {"type": _TYPES.get(field.cpp_type, "integer")}
    if field.message_type:
        schema = _message(field.message_type, schemas)
    elif field.enum_type:
        schema = {"enum": [value.name.lower() for value in field.enum_type.values[1:]]}
    if field.is_repeated:
        return {"type": "array", "items": schema}
    return {"anyOf": [schema, {"type": "null"}]} if field.has_presence else schema


def _message(message: Any, schemas: Json) -> Json:
    if message.name == "Timestamp":
        return {"type": "string", "format": "date-time"}
    if message.name not in schemas:
        schema = schemas[message.name] = {"type": "object"}
        schema["properties"] = {field.name: _field(field, schemas) for field in message.fields}
    return {"$ref": f"#/components/schemas/{message.name}"}

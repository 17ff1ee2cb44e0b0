"""Vectors and models as the store keeps them, and vectors as clients send them."""

import io

import numpy as np

from texsim.errors import InvalidArgument
from texsim.v1 import textures as api
from texsim_features import Metric, Model, SparseVector, Vector
from texsim_server.serving.limits import MAX_MAGNITUDE


def pack(vector: Vector) -> bytes:
    """Little-endian: int32 0, then float32 values; or int32 length, values and int32 indices."""
    if isinstance(vector, SparseVector):
        values, indices = np.asarray(vector.values, "<f4"), np.asarray(vector.indices, "<i4")
        return vector.length.to_bytes(4, "little") + values.tobytes() + indices.tobytes()
    return bytes(4) + np.asarray(vector, "<f4").tobytes()


def unpack(content: bytes) -> Vector:
    length = int.from_bytes(content[:4], "little")
    if not length:
        return np.frombuffer(content, "<f4", offset=4)
    count = (len(content) - 4) // 8
    values = np.frombuffer(content, "<f4", count, 4)
    return SparseVector(np.frombuffer(content, "<i4", count, 4 + 4 * count), values, length)


def pack_model(model: Model) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **model)
    return file.getvalue()


def unpack_model(content: bytes) -> Model:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)


def received(sent: api.Vector, metric: Metric, length: int, sparse: bool) -> Vector:
    """Check a client's vector, and give it the feature's form."""
    if sent.length != length:
        raise InvalidArgument(f"the vector has length {sent.length}; this feature's have {length}")
    is_dense = not sent.indices and len(sent.values) == 4 * length
    if len(sent.values) % 4 or not (is_dense or len(sent.indices) == len(sent.values)):
        raise InvalidArgument("a vector has 4 bytes of `values` for each bin, or for each index")
    values = np.frombuffer(sent.values, "<f4")
    lowest, highest = values.min(initial=0), values.max(initial=0)
    if not -MAX_MAGNITUDE <= lowest <= highest <= MAX_MAGNITUDE:
        raise InvalidArgument(f"a vector's values must be finite and within {MAX_MAGNITUDE:g}")
    if metric == "chi-square" and lowest < 0:
        raise InvalidArgument("a chi-square vector cannot have negative values")
    if metric == "cosine" and lowest == highest == 0:
        raise InvalidArgument("a cosine vector cannot be all zeros: it has no direction")
    if is_dense:
        return SparseVector.from_dense(values) if sparse else values
    indices = np.frombuffer(sent.indices, "<i4")
    if np.any(np.diff(indices.astype(np.int64), prepend=-1, append=length) <= 0):
        raise InvalidArgument(f"a vector's indices must ascend, from 0 to {length - 1}")
    vector = SparseVector(indices[values != 0], values[values != 0], length)
    return vector if sparse else np.asarray(vector)

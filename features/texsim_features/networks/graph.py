"""Builds an ONNX graph one operator at a time, and starts a session on it."""

import os
import runpy
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_numerics.vectors import Floats

# What the inputs of networks trained on ImageNet are standardised by, in red, green and blue.
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)

FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators

# As onnx.proto numbers and names them.
_TYPES = {"float32": 1, "int8": 3, "int64": 7}
_ATTRIBUTES = {int: ("INT", "i"), float: ("FLOAT", "f"), list: ("INTS", "ints")}


class Graph:
    """Values are known by name. An array given as an operator's input becomes a constant."""

    def __init__(self) -> None:
        versions = [{"domain": "", "version": 20}, {"domain": FUSED, "version": 1}]
        self._model = _model_message()(ir_version=9, opset_import=versions)
        self._graph = self._model.graph
        self._graph.name = "network"

    def input(self, name: str, shape: Sequence[int | str]) -> str:
        sides = [{"dim_param" if isinstance(side, str) else "dim_value": side} for side in shape]
        tensor = {"elem_type": _TYPES["float32"], "shape": {"dim": sides}}
        self._graph.input.add(name=name, type={"tensor_type": tensor})
        return name

    def add(
        self, operator: str, *inputs: str | NDArray[Any], domain: str = "", **attributes: Any
    ) -> str:
        """Append an operator, and return the name of its result."""
        result = f"{operator} {len(self._graph.node)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        node = self._graph.node.add(op_type=operator, domain=domain, input=names, output=[result])
        for name, value in attributes.items():
            kind, field = _ATTRIBUTES[type(value)]
            node.attribute.add(name=name, type=kind, **{field: value})
        return result

    def session(self, outputs: Sequence[str]) -> "Session":
        for name in outputs:
            self._graph.output.add(
                name=name, type={"tensor_type": {"elem_type": _TYPES["float32"]}}
            )
        return Session(self._model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name, kind = f"constant {len(self._graph.initializer)}", _TYPES[array.dtype.name]
        self._graph.initializer.add(
            name=name, dims=array.shape, data_type=kind, raw_data=array.tobytes()
        )
        return name


@cache
def _model_message() -> Any:
    """Only the protobuf classes of `onnx`: importing the package takes half a second."""
    path = distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")
    return runpy.run_path(str(path))["ModelProto"]


class Session:
    """A graph ready to run. A call uses only its own thread, and many threads may call at once."""

    def __init__(self, model: bytes) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def run(self, inputs: Mapping[str, Floats]) -> list[Floats]:
        return list(self._session.run(None, inputs))

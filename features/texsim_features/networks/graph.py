"""Builds an ONNX graph one operator at a time, and starts a session on it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texsim_numerics.vectors import Floats

# What the inputs of networks trained on ImageNet are standardised by, in red, green and blue.
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)

FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators


class Graph:
    """Values are known by name. An array given as an operator's input becomes a constant."""

    def __init__(self) -> None:
        from onnx import helper

        versions = [helper.make_opsetid("", 20), helper.make_opsetid(FUSED, 1)]
        empty = helper.make_graph([], "network", [], [])
        self._model = helper.make_model(empty, opset_imports=versions, ir_version=9)

    def input(self, name: str, shape: Sequence[int | str]) -> str:
        from onnx import TensorProto, helper

        self._model.graph.input.append(
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        )
        return name

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Append an operator, and return the name of its result."""
        from onnx import helper

        result = f"{operator} {len(self._model.graph.node)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._model.graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def session(self, outputs: Sequence[str]) -> "Session":
        from onnx import TensorProto, helper

        for name in outputs:
            self._model.graph.output.append(
                helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            )
        return Session(self._model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        from onnx import numpy_helper

        name = f"constant {len(self._model.graph.initializer)}"
        self._model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name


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

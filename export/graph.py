"""An ONNX graph under construction, in one of three precisions."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper

from .quantise import WEIGHT_LEVELS, Ranges, rows_to_int8, smoothing
from .store import Array, Store

Precision = Literal["int8", "float16", "float32"]

_FUSED = ("MultiHeadAttention", "SkipLayerNormalization", "BiasGelu", "MatMulIntegerToFloat")
_EXTREMES = ("ReduceMax", "ReduceMin")
_INPUTS: dict[str, list[str]] = {
    "ids": ["batch", "length"],
    "segments": ["batch", "length"],
    "positions": ["length"],
    "lengths": ["keys"],
}


class Graph:
    """With `ranges`, weights are stored as int8; a float graph widens them when it is loaded.

    Initializers are named after torch's parameters, joined by `+` where several are stacked,
    with `:int8`, `:scale` and `:smooth` for the pieces of a quantised one. `restore` relies on it.
    """

    def __init__(
        self,
        weight: Callable[[str], Array],
        store: Store,
        precision: Precision,
        ranges: Ranges | None,
    ) -> None:
        self.weight, self.store, self.precision, self.ranges = weight, store, precision, ranges
        self.type = TensorProto.FLOAT16 if precision == "float16" else TensorProto.FLOAT
        self._nodes: list[NodeProto] = []
        self._constants: dict[str, TensorProto] = {}

    def ops(self, kind: str, inputs: Sequence[str], outputs: int, **attributes: Any) -> list[str]:
        names = [f"{len(self._nodes)}.{number}" for number in range(outputs)]
        domain = "com.microsoft" if kind in _FUSED else None
        self._nodes.append(helper.make_node(kind, inputs, names, domain=domain, **attributes))
        return names

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(kind, inputs, 1, **attributes)[0]

    def constant(self, name: str, array: Array) -> str:
        if name not in self._constants:
            self._constants[name] = self.store.tensor(name, array)
        return name

    def literal(self, value: object, kind: type = np.int64) -> str:
        return self.constant(f"{kind.__name__} {value}", np.array(value, kind))

    def narrow(self, value: str) -> str:
        """A float32 value in the graph's own type."""
        return value if self.type == TensorProto.FLOAT else self.op("Cast", value, to=self.type)

    def parameter(self, *names: str) -> str:
        """Parameters that stay in float, stacked."""
        return self.narrow(self.constant("+".join(names), self._stacked(names)))

    def embed(self, module: str, indices: str) -> str:
        name = f"{module}.weight"
        if self.ranges is None or len(self.weight(name)) < 8:
            return self.op("Gather", self.parameter(name), indices)
        integers, scale = rows_to_int8(self._stacked([name]))
        table = self.constant(f"{name}:int8", integers)
        scales = self.constant(f"{name}:scale", scale[:, None])
        rows = self.op("Cast", self.op("Gather", table, indices), to=TensorProto.FLOAT)
        return self.narrow(self.op("Mul", rows, self.op("Gather", scales, indices)))

    def product(self, inputs: str, *modules: str, smooth: bool = True) -> str:
        """`inputs` times the stacked weights of linear layers. The next operator adds the bias."""
        names = [f"{module}.weight" for module in modules]
        name, weight = "+".join(names), self._stacked(names)
        if self.ranges is None:
            return self.op("MatMul", inputs, self.narrow(self.constant(f"{name}:T", weight.T)))
        factors = None
        if smooth:
            factor = smoothing(weight, self.ranges[modules[0]])
            weight, factors = weight / factor, self.constant(f"{name}:smooth", factor)
        rounded, scale = rows_to_int8(weight, WEIGHT_LEVELS)
        integers = self.constant(f"{name}:T:int8", rounded.T)
        scales = self.constant(f"{name}:T:scale", scale)
        if self.precision == "int8":
            return self._int8_product(
                self.op("Mul", inputs, factors) if factors else inputs, integers, scales
            )
        wide = self.op("Mul", self.op("Cast", integers, to=TensorProto.FLOAT), scales)
        if factors:
            wide = self.op("Mul", wide, self.op("Unsqueeze", factors, self.literal([1])))
        return self.op("MatMul", inputs, self.narrow(wide))

    def _int8_product(self, inputs: str, integers: str, scales: str) -> str:
        """Each token has its own scale, so that no other token of the batch can change it."""
        rows = self.op("Flatten", inputs, axis=2)
        highest, lowest = (self.op(kind, rows, axes=[1], keepdims=0) for kind in _EXTREMES)
        largest = self.op("Max", highest, self.op("Neg", lowest), self.literal(1e-12, np.float32))
        step = self.op("Mul", largest, self.literal(1 / 127, np.float32))
        shape, middles = self._batch_shape
        small = self.op("QuantizeLinear", rows, step, middles, axis=0)
        steps, middle = self.op("Unsqueeze", step, self.literal([1])), self.literal(128, np.uint8)
        product = self.op("MatMulIntegerToFloat", small, integers, steps, scales, middle)
        return self.op("Reshape", product, shape)

    @functools.cached_property
    def _batch_shape(self) -> tuple[str, str]:
        """The shape of states of any width, and a zero point for each token."""
        shape = self.op("Shape", "ids")
        middles = self.op("Expand", self.literal(128, np.uint8), self.op("ReduceProd", shape))
        return self.op("Concat", shape, self.literal([-1]), axis=0), middles

    def model(self) -> ModelProto:
        """It has no outputs yet."""
        used = {name for node in self._nodes for name in node.input}
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT32, shape)
            for name, shape in _INPUTS.items()
            if name in used
        ]
        graph = helper.make_graph(self._nodes, "esc", inputs, [], list(self._constants.values()))
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _stacked(self, names: Sequence[str]) -> Array:
        arrays = [self.weight(name) for name in names]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

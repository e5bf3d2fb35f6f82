"""An ONNX graph under construction, which computes in float."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper

from .layout import Attention, Layer
from .quantise import WEIGHT_LEVELS, Ranges, rows_to_int8, smoothing
from .store import Array, Store

_FUSED = ("MultiHeadAttention", "SkipLayerNormalization", "BiasGelu", "MatMulIntegerToFloat")
_INPUTS: dict[str, list[str]] = {
    "ids": ["batch", "length"],
    "segments": ["batch", "length"],
    "positions": ["length"],
    "lengths": ["keys"],
}


class Graph:
    """With `ranges`, weights are stored as int8; this graph widens them when it is loaded.

    Initializers are named after torch's parameters, joined by `+` where several are stacked,
    with `:int8`, `:scale` and `:smooth` for the pieces of a quantised one. `restore` relies on it.
    """

    _OPSET, _IR_VERSION = 17, 9

    def __init__(
        self, weight: Callable[[str], Array], store: Store, precision: str, ranges: Ranges | None
    ) -> None:
        self.weight, self.store, self.ranges = weight, store, ranges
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

    def norm(self, module: str) -> list[str]:
        return [self.parameter(f"{module}.{part}") for part in ("weight", "bias")]

    def attention(
        self, states: str, at: Attention, memory: str | None, heads: int, causal: bool
    ) -> str:
        parts = self._projections(states, at, memory, self._product)
        # Padding is on the right, where causal attention never looks.
        mask = [] if causal else ["lengths"]
        bias = self._bias(at.query, at.key, at.value)
        return self.op(
            "MultiHeadAttention", *parts, bias, *mask, num_heads=heads, unidirectional=int(causal)
        )

    def feed_forward(self, states: str, layer: Layer, epsilon: float) -> str:
        wide = self.op("BiasGelu", self._product(states, layer.up), self._bias(layer.up))
        return self.add_and_norm(states, wide, layer.down, layer.norm, epsilon)

    def add_and_norm(
        self, residual: str, inputs: str, linear: str, norm: str, epsilon: float
    ) -> str:
        product, bias = self._product(inputs, linear), self._bias(linear)
        return self.op(
            "SkipLayerNormalization", product, residual, *self.norm(norm), bias, epsilon=epsilon
        )

    def _projections(
        self, states: str, at: Attention, memory: str | None, project: Callable[..., str]
    ) -> list[str]:
        """Queries, keys and values."""
        if memory:
            pair = self._split(project(memory, at.key, at.value), 2)
            return [project(states, at.query), *pair]
        return self._split(project(states, at.query, at.key, at.value), 3)

    def _split(self, values: str, parts: int) -> list[str]:
        return self.ops("Split", [values], parts, axis=-1)

    def _bias(self, *modules: str) -> str:
        return self.parameter(*(f"{module}.bias" for module in modules))

    def _product(self, inputs: str, *modules: str) -> str:
        """`inputs` times the stacked weights of linear layers. The next operator adds the bias."""
        if self.ranges is None:
            name, weight = self._weights(modules)
            return self.op("MatMul", inputs, self.narrow(self.constant(f"{name}:T", weight.T)))
        _, factors, integers, scales = self._quantised(modules)
        wide = self.op("Mul", self.op("Cast", integers, to=TensorProto.FLOAT), scales)
        wide = self.op("Mul", wide, self.op("Unsqueeze", factors, self.literal([1])))
        return self.op("MatMul", inputs, self.narrow(wide))

    def _weights(self, modules: Sequence[str]) -> tuple[str, Array]:
        names = [f"{module}.weight" for module in modules]
        return "+".join(names), self._stacked(names)

    def _quantised(self, modules: Sequence[str]) -> tuple[Array, str, str, str]:
        """The inputs' smoothing factors; and as constants, those, the integers and their scales."""
        assert self.ranges is not None
        name, weight = self._weights(modules)
        factor = smoothing(weight, self.ranges[modules[0]])
        rounded, scale = rows_to_int8(weight / factor, WEIGHT_LEVELS)
        return (
            factor,
            self.constant(f"{name}:smooth", factor),
            self.constant(f"{name}:T:int8", rounded.T),
            self.constant(f"{name}:T:scale", scale),
        )

    def model(self) -> ModelProto:
        """It has no outputs yet."""
        used = {name for node in self._nodes for name in node.input}
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT32, shape)
            for name, shape in _INPUTS.items()
            if name in used
        ]
        graph = helper.make_graph(self._nodes, "esc", inputs, [], list(self._constants.values()))
        opsets = [helper.make_opsetid("", self._OPSET), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=self._IR_VERSION)

    def _stacked(self, names: Sequence[str]) -> Array:
        arrays = [self.weight(name) for name in names]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

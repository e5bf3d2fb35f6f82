"""The CPU's graph, which multiplies in int8. No other token can change how one is rounded."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from .graph import Graph
from .layout import Attention, Layer
from .quantise import Extents, Ranges, static_scale
from .store import Array, Store

_LEAST_GELU = -0.17
_GELU_ZERO = 64
"""The zero point of GELU's outputs, which need fewer levels below it than above."""


class Int8Graph(Graph):
    """A layer's inputs have one scale if `extents` shows that it will do, or else one a token."""

    _OPSET, _IR_VERSION = 23, 11

    def __init__(
        self, weight: Callable[[str], Array], store: Store, ranges: Ranges, extents: Extents
    ) -> None:
        super().__init__(weight, store, "float32", ranges)
        self.extents = extents

    def attention(
        self, states: str, at: Attention, memory: str | None, heads: int, causal: bool
    ) -> str:
        """Batches have no padding here. `MultiHeadAttention` would take half as long again."""
        parts = self._projections(states, at, memory, self._linear)
        return self.op(
            "Attention", *parts, q_num_heads=heads, kv_num_heads=heads, is_causal=int(causal)
        )

    def feed_forward(self, states: str, layer: Layer, epsilon: float) -> str:
        wide = self.op("Gelu", self._linear(states, layer.up))
        narrow = self._linear(wide, layer.down, after_gelu=True)
        return self._normalised(states, narrow, layer.norm, epsilon)

    def add_and_norm(
        self, residual: str, inputs: str, linear: str, norm: str, epsilon: float
    ) -> str:
        return self._normalised(residual, self._linear(inputs, linear), norm, epsilon)

    def _normalised(self, residual: str, change: str, norm: str, epsilon: float) -> str:
        """On the CPU, `SkipLayerNormalization` takes five times as long."""
        total = self.op("Add", change, residual)
        return self.op("LayerNormalization", total, *self.norm(norm), epsilon=epsilon)

    def _split(self, values: str, parts: int) -> list[str]:
        return self.ops("Split", [values], parts, axis=-1, num_outputs=parts)

    def _linear(self, inputs: str, *modules: str, after_gelu: bool = False) -> str:
        factor, factors, integers, scales = self._quantised(modules)
        inputs, bias = self.op("Mul", inputs, factors), self._bias(*modules)
        extent = None if after_gelu else self.extents.get(modules[0])
        if static := extent and static_scale(extent, factor):
            step, zero = self._number(static[0]), self.literal(static[1], np.uint8)
            small = self.op("QuantizeLinear", inputs, step, zero)
            return self.op("MatMulIntegerToFloat", small, integers, step, scales, zero, "", bias)
        lowest = _LEAST_GELU * float(factor.max()) if after_gelu else None
        small, steps, zero = self._by_token(self.op("Flatten", inputs, axis=2), lowest)
        # This operator would multiply a bias by the tokens' steps too.
        product = self.op("MatMulIntegerToFloat", small, integers, steps, scales, zero)
        return self.op("Add", self.op("Reshape", product, self._shape), bias)

    def _by_token(self, rows: str, lowest: float | None) -> tuple[str, str, str]:
        """The integers, each row's step and the zero point. A known `lowest` saves a search."""
        level, along = 128 if lowest is None else _GELU_ZERO, self.literal([1])
        highest = self.op("ReduceMax", rows, along, keepdims=0)
        if lowest is None:
            found = self.op("ReduceMin", rows, along, keepdims=0)
            below = [self.op("Mul", found, self._number(-1 / level)), self._number(1e-14)]
        else:
            below = [self._number(-lowest / level)]
        step = self.op("Max", self.op("Mul", highest, self._number(1 / (255 - level))), *below)
        zero = self.literal(level, np.uint8)
        zeros = self.op("Expand", zero, self.op("Shape", step))
        small = self.op("QuantizeLinear", rows, step, zeros, axis=0)
        return small, self.op("Unsqueeze", step, along), zero

    def _number(self, value: float) -> str:
        return self.literal(value, np.float32)

    @functools.cached_property
    def _shape(self) -> str:
        """That of states of any width."""
        return self.op("Concat", self.op("Shape", "ids"), self.literal([-1]), axis=0)

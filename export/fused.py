"""A transformer written straight from its weights with ONNX Runtime's fused operators."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from esc_cli.engine.settings import EscherEncoding

from .checkpoint import Checkpoint
from .graph import Graph
from .layout import Attention, Stack


def write_fused(checkpoint: Checkpoint, stacks: list[Stack], graph: Graph, path: Path) -> None:
    states = ""
    for stack in stacks:
        states = _StackWriter(graph, stack).write(memory=states)
    if isinstance(checkpoint.encoding, EscherEncoding):
        weight = graph.op("Transpose", graph.parameter("head.weight"))
        logits = graph.op("Add", graph.op("MatMul", states, weight), graph.parameter("head.bias"))
        states = (
            graph.op("Concat", logits, states, axis=-1) if checkpoint.encoding.cosine else logits
        )
    graph.save(states, path)


class _StackWriter:
    def __init__(self, graph: Graph, stack: Stack) -> None:
        self.graph, self.stack = graph, stack

    def write(self, memory: str) -> str:
        graph = self.graph
        states = self._embeddings()
        for layer in self.stack.layers:
            states = self._attend(states, layer.attention)
            if layer.cross:
                states = self._attend(states, layer.cross, memory)
            wide = graph.product(states, layer.up)
            wide = graph.op("BiasGelu", wide, graph.parameter(f"{layer.up}.bias"))
            states = self._add_and_norm(states, wide, layer.down, layer.norm)
        return states

    def _embeddings(self) -> str:
        graph, stack, ids = self.graph, self.stack, "ids"
        if stack.start_token is not None:
            start = graph.literal(stack.start_token, np.int32)
            ids = graph.op("Slice", ids, *(graph.literal([value]) for value in (0, -1, 1)))
            ids = graph.op("Pad", ids, graph.literal([0, 1, 0, 0]), start)
        total = graph.embed(stack.words, ids)
        if stack.word_scale != 1:
            total = graph.op(
                "Mul", total, graph.narrow(graph.literal(stack.word_scale, np.float32))
            )
        positions = graph.op("Add", "positions", graph.literal(stack.first_position, np.int32))
        total = graph.op("Add", total, graph.embed(stack.positions, positions))
        if stack.segments:
            total = graph.op("Add", total, graph.embed(stack.segments, "segments"))
        return graph.op("LayerNormalization", total, *self._norm(stack.norm), epsilon=stack.epsilon)

    def _attend(self, states: str, at: Attention, memory: str | None = None) -> str:
        graph = self.graph
        if memory:
            pair = graph.ops("Split", [graph.product(memory, at.key, at.value)], 2, axis=-1)
            parts = [graph.product(states, at.query), *pair]
        else:
            parts = graph.ops(
                "Split", [graph.product(states, at.query, at.key, at.value)], 3, axis=-1
            )
        bias = graph.parameter(*(f"{module}.bias" for module in (at.query, at.key, at.value)))
        # Padding is on the right, where causal attention never looks.
        causal = self.stack.start_token is not None and not memory
        mixed = graph.op(
            "MultiHeadAttention",
            *parts,
            bias,
            *([] if causal else ["lengths"]),
            num_heads=self.stack.heads,
            unidirectional=int(causal),
        )
        return self._add_and_norm(states, mixed, at.output, at.norm)

    def _add_and_norm(self, residual: str, inputs: str, linear: str, norm: str) -> str:
        graph = self.graph
        product, bias = graph.product(inputs, linear), graph.parameter(f"{linear}.bias")
        scale_and_shift, epsilon = self._norm(norm), self.stack.epsilon
        if graph.precision != "int8":
            return graph.op(
                "SkipLayerNormalization", product, residual, *scale_and_shift, bias, epsilon=epsilon
            )
        # The CPU's fused operator takes five times as long as these three, a tenth of an int8 run.
        total = graph.op("Add", graph.op("Add", product, bias), residual)
        return graph.op("LayerNormalization", total, *scale_and_shift, epsilon=epsilon)

    def _norm(self, module: str) -> list[str]:
        return [self.graph.parameter(f"{module}.{part}") for part in ("weight", "bias")]

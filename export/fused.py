"""A transformer written straight from its weights with ONNX Runtime's fused operators."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto

from esc_cli.engine import files
from esc_cli.engine.settings import Encoding, EscherEncoding, NetworkSettings

from .families import stacks
from .graph import Graph, Precision
from .layout import Attention, Stack
from .outputs import add_outputs
from .quantise import Ranges
from .store import Array, Store


def write_graphs(
    network: NetworkSettings, weight: Callable[[str], Array], ranges: Ranges, store: Store
) -> None:
    """Put a network's graphs for both devices beside the store's file."""
    precisions: dict[str, Precision] = {"cpu": network.cpu, "cuda": network.cuda}
    for name, depth in network.encoding.graphs().items():
        for device, precision in precisions.items():
            graph = Graph(weight, store, precision, ranges if network.cpu == "int8" else None)
            model = _model(network.config, network.encoding, graph, depth)
            store.path.with_name(files.graph(name, device)).write_bytes(model.SerializeToString())


def _model(
    config: dict[str, Any], encoding: Encoding, graph: Graph, depth: int | None
) -> ModelProto:
    """A network's graph, cut after `depth` layers if that is given."""
    layers = [""]
    for stack in stacks(config) or ():
        stack = dataclasses.replace(stack, layers=stack.layers[:depth])
        layers = _StackWriter(graph, stack).write(memory=layers[-1])
    states = layers[-1]
    if encoding.layers:
        ones = graph.narrow(graph.constant("ones", np.ones(config["hidden_size"], np.float32)))
        normalised = [graph.op("LayerNormalization", layers[n], ones) for n in encoding.layers]
        states = graph.op("Concat", *normalised, axis=-1)
    if not isinstance(encoding, EscherEncoding):
        exit = None if depth else encoding.graphs().get("exit")
        early = {"early": layers[exit]} if exit else {}
        return add_outputs(graph.model(), graph.type, {"means": states} | early, None)
    if encoding.layers:
        centred = graph.op("Add", states, graph.parameter("standard.bias"))
        states = graph.op("Mul", centred, graph.parameter("standard.weight"))
    weight = graph.op("Transpose", graph.parameter("head.weight"))
    logits = graph.op("Add", graph.op("MatMul", states, weight), graph.parameter("head.bias"))
    return add_outputs(
        graph.model(), graph.type, {"means": states} if encoding.cosine else {}, logits
    )


class _StackWriter:
    def __init__(self, graph: Graph, stack: Stack) -> None:
        self.graph, self.stack = graph, stack

    def write(self, memory: str) -> list[str]:
        """The embeddings, and the states after each layer."""
        graph = self.graph
        states = self._embeddings()
        outputs = [states]
        for layer in self.stack.layers:
            states = self._attend(states, layer.attention)
            if layer.cross:
                states = self._attend(states, layer.cross, memory)
            wide = graph.product(states, layer.up)
            wide = graph.op("BiasGelu", wide, graph.parameter(f"{layer.up}.bias"))
            states = self._add_and_norm(states, wide, layer.down, layer.norm)
            outputs.append(states)
        return outputs

    def _embeddings(self) -> str:
        graph, stack, ids = self.graph, self.stack, "ids"
        if stack.start_token is not None:
            ids = graph.op("Slice", ids, *(graph.literal([value]) for value in (0, -1, 1)))
            ids = graph.op("Cast", ids, to=TensorProto.FLOAT)  # CUDA pads no integers.
            start = graph.literal(stack.start_token, np.float32)
            ids = graph.op("Pad", ids, graph.literal([0, 1, 0, 0]), start)
            ids = graph.op("Cast", ids, to=TensorProto.INT32)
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
        # Padding is on the right, where causal attention never looks. The CPU's int8 batches have
        # none, and without a mask it takes a quicker kernel.
        causal = self.stack.start_token is not None and not memory
        mixed = graph.op(
            "MultiHeadAttention",
            *parts,
            bias,
            *([] if causal or graph.precision == "int8" else ["lengths"]),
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

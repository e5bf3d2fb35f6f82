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
from .graph import Graph
from .int8 import Int8Graph
from .layout import Attention, Stack
from .outputs import add_outputs
from .quantise import Extents, Ranges
from .store import Array, Store


def write_graphs(
    network: NetworkSettings,
    weight: Callable[[str], Array],
    ranges: Ranges,
    extents: Extents,
    store: Store,
) -> None:
    """Put a network's graphs for both devices beside the store's file."""
    precisions = {"cpu": network.cpu, "cuda": network.cuda}
    for name, depth in network.encoding.graphs().items():
        for device, precision in precisions.items():
            graph = (
                Int8Graph(weight, store, ranges, extents)
                if precision == "int8"
                else Graph(weight, store, precision, ranges if network.cpu == "int8" else None)
            )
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
            states = graph.feed_forward(states, layer, self.stack.epsilon)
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
        return graph.op("LayerNormalization", total, *graph.norm(stack.norm), epsilon=stack.epsilon)

    def _attend(self, states: str, at: Attention, memory: str | None = None) -> str:
        graph, causal = self.graph, self.stack.start_token is not None and not memory
        mixed = graph.attention(states, at, memory, self.stack.heads, causal)
        return graph.add_and_norm(states, mixed, at.output, at.norm, self.stack.epsilon)

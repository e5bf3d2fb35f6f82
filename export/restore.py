"""A model folder back to a checkpoint, so that training can start from it."""

from __future__ import annotations

import numpy as np
import onnx
import torch
from msgspec.structs import replace

from esc_cli.engine.model import Model
from esc_cli.engine.sense_space import Arrays
from esc_cli.errors import ModelError

from .adapted import unpacked
from .checkpoint import Checkpoint, Tensors
from .families import stacks
from .store import stored_array


def restore(model: Model, kind: str) -> Checkpoint:
    network = model.network(kind)
    if network.base:
        weights, ranges = (_tensors(part) for part in unpacked(model.adapters(kind)))
    else:
        weights, ranges = _graph_weights(model, kind), {}
    return Checkpoint(
        card=model.settings.card,
        source=network.source,
        config=network.config,
        tokenizer=model.vocabulary(kind).definition,
        encoding=network.encoding,
        weights=weights,
        base=network.base,
        ranges=ranges,
        space=_tensors(model.sense_arrays()) if kind == "shortlist" else {},
        counts=model.counts(),
        tuning=replace(model.settings, networks={}, checksums={}),
    )


def _tensors(arrays: Arrays) -> Tensors:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def _graph_weights(model: Model, kind: str) -> Tensors:
    layout = stacks(model.network(kind).config)
    if layout is None:
        raise ModelError(f"{model.folder} was traced by optimum; start from its checkpoint instead")
    graph = model.graph(kind, kind, "cpu")
    initializers = onnx.load_from_string(graph.model).graph.initializer
    arrays = {tensor.name: stored_array(tensor, graph.weights) for tensor in initializers}
    weights: Tensors = {}
    for name, array in arrays.items():
        base, *marks = name.split(":")
        if not base.endswith((".weight", ".bias")) or marks[-1:] in (["scale"], ["smooth"]):
            continue
        if "int8" in marks:
            array = array * arrays[name.replace(":int8", ":scale")]
        if "T" in marks:
            array = array.T * arrays.get(f"{base}:smooth", np.float32(1))
        stacked = base.split("+")
        weights.update(zip(stacked, torch.tensor(array).chunk(len(stacked)), strict=True))
    if len(layout) > 1:
        weights["encoder.shared.weight"] = weights[f"{layout[0].words}.weight"]
    return weights

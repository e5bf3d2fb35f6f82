"""A model folder back to a checkpoint, so that training can start from it."""

from __future__ import annotations

import numpy as np
import onnx
import torch
from msgspec.structs import replace
from onnx import numpy_helper

from esc_cli.engine import model as names
from esc_cli.engine.model import Model
from esc_cli.errors import ModelError

from .checkpoint import Checkpoint, Tensors
from .layout import stacks


def restore(model: Model, kind: str) -> Checkpoint:
    part = model.settings.escher if kind == "escher" else model.settings.shortlist
    if part is None:
        raise ModelError(f"{model.folder} has no {kind}")
    layout = stacks(part.config)
    if layout is None:
        raise ModelError(f"{model.folder} was traced by optimum; start from its checkpoint instead")
    graph = onnx.load(model.folder / names.graph(kind, "cpu"), load_external_data=False).graph
    folder = str((model.folder / names.WEIGHTS).parent)
    arrays = {tensor.name: numpy_helper.to_array(tensor, folder) for tensor in graph.initializer}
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
    space = {name: torch.tensor(array) for name, array in model.sense_arrays().items()}
    return Checkpoint(
        card=model.settings.card,
        source=part.source,
        config=part.config,
        tokenizer=model.vocabulary.definition,
        encoding=part.encoding,
        weights=weights,
        space=space if kind == "shortlist" else {},
        counts=model.counts(),
        tuning=replace(model.settings, escher=None, shortlist=None),
    )

"""Architectures without a direct export, traced by optimum and run in float32."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import ModelProto, TensorProto, helper, numpy_helper

from esc_cli.engine.locating import first_line
from esc_cli.errors import MissingExtraError, ModelError

from .networks import Network
from .outputs import add_outputs
from .store import Store

_OURS = {"input_ids": "ids", "attention_mask": "mask", "token_type_ids": "segments"}


def traced(network: Network, store: Store) -> ModelProto:
    if network.encoding.layers or len(network.encoding.graphs()) > 1:
        raise ModelError("`layers` and `exit_layer` are for the BERT and RoBERTa families only")
    model = _trace(network)
    graph = model.graph
    for value in graph.input:
        ours = _OURS[value.name]
        graph.node.insert(0, helper.make_node("Cast", [ours], [value.name], to=TensorProto.INT64))
        value.name, value.type.tensor_type.elem_type = ours, TensorProto.INT32
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    states = graph.output[0].name
    logits = None
    if network.head is not None:
        arrays["head.weight"] = network.head.weight.detach().numpy().T
        arrays["head.bias"], logits = network.head.bias.detach().numpy(), "head.logits"
        graph.node.append(helper.make_node("MatMul", [states, "head.weight"], ["head.product"]))
        graph.node.append(helper.make_node("Add", ["head.product", "head.bias"], [logits]))
    del graph.initializer[:]
    graph.initializer.extend(store.tensor(name, array) for name, array in arrays.items())
    return add_outputs(
        model, TensorProto.FLOAT, {"means": states} if network.gives_means else {}, logits
    )


def _trace(network: Network) -> Any:
    family = network.config["model_type"]
    try:
        from optimum.exporters.onnx import onnx_export_from_model
    except ImportError:
        raise MissingExtraError(f"optimum-onnx, to export {family}", "optimum") from None
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        try:
            onnx_export_from_model(
                network.encoder,
                folder,
                task="feature-extraction",
                monolith=True,
                do_validation=False,
            )
        except (ValueError, KeyError) as error:
            raise ModelError(f"optimum cannot export {family}: {first_line(error)}") from None
        return onnx.load(Path(folder, "model.onnx"))

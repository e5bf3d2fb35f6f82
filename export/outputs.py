"""A graph's named outputs. Spans are pooled in it, so that tokens' states stay on the device."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import onnx
from onnx import ModelProto, TensorProto, helper

from esc_cli.engine.settings import Encoding, EscherEncoding

_INPUTS = {
    "firsts": (TensorProto.INT64, 2),
    "lasts": (TensorProto.INT64, 2),
    "sizes": (TensorProto.FLOAT, 1),
}
"""For each span: the row and place of its first token and of its last, and its length."""


def add_outputs(
    model: ModelProto, kind: int, states: Mapping[str, str], logits: str | None
) -> ModelProto:
    """Replace the outputs by the means of `states`, and the start and end `logits` summed."""
    graph = model.graph
    del graph.output[:]
    for name, (element, width) in _INPUTS.items():
        if states or name != "sizes":
            graph.input.append(helper.make_tensor_value_info(name, element, ["spans", width]))
    for name, value in states.items():
        wide = _op(model, "Cast", value, to=TensorProto.FLOAT)
        sums = _op(model, "CumSum", wide, _op(model, "Constant", value_int=1))
        last, first = (_op(model, "GatherND", sums, place) for place in ("lasts", "firsts"))
        total = _op(
            model, "Add", _op(model, "Sub", last, first), _op(model, "GatherND", wide, "firsts")
        )
        means = _op(model, "Div", total, "sizes")
        graph.node.append(helper.make_node("Cast", [means], [name], to=kind))
        graph.output.append(helper.make_tensor_value_info(name, kind, ["spans", "width"]))
    if logits:
        ends = [
            _op(
                model,
                "Gather",
                _op(model, "GatherND", logits, place),
                _op(model, "Constant", value_int=column),
                axis=1,
            )
            for column, place in enumerate(("firsts", "lasts"))
        ]
        graph.node.append(helper.make_node("Add", ends, ["logits"]))
        graph.output.append(helper.make_tensor_value_info("logits", kind, ["spans"]))
    return model


def pooled_from_tokens(stored: bytes, encoding: Encoding) -> bytes:
    """A graph of format 1, with today's outputs."""
    model = onnx.load_from_string(stored)
    kind = model.graph.output[0].type.tensor_type.elem_type
    for value in model.graph.input:
        if value.name == "lengths":
            value.type.tensor_type.shape.dim[0].dim_param = "keys"
    states, logits = {"means": "states"}, None
    if isinstance(encoding, EscherEncoding):
        bounds = (_op(model, "Constant", value_ints=[value]) for value in (2, 2**31, 2))
        states = {"means": _op(model, "Slice", "states", *bounds)} if encoding.cosine else {}
        logits = "states"
    return bytes(add_outputs(model, kind, states, logits).SerializeToString())


def _op(model: ModelProto, kind: str, *inputs: str, **attributes: Any) -> str:
    name = f"pooling.{len(model.graph.node)}"
    model.graph.node.append(helper.make_node(kind, inputs, [name], **attributes))
    return name

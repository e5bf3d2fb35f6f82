"""A stock encoder and a model's adapters to graphs. It needs no torch."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from esc_cli.engine import files
from esc_cli.engine.settings import NetworkSettings
from esc_cli.errors import ModelError

from .fused import write_graphs
from .quantise import rows_to_int8
from .store import Array, Store

VERSION = 2
"""Raise it when graphs are written differently, so that those in users' caches are built anew."""

_RANGE, _SCALE = ":range", ":scale"
_ADAPTER = (".down", ".up")


def packed(weights: Mapping[str, Array], ranges: Mapping[str, Array]) -> dict[str, Array]:
    """What a folder keeps of a network with a base. Adapters are stored in int8."""
    arrays = {name + _RANGE: array.astype(np.float16) for name, array in ranges.items()}
    for name, array in weights.items():
        arrays[name] = array
        if name.endswith(_ADAPTER):  # Each rank has its scale.
            integers, scale = rows_to_int8(array.T if name.endswith(".up") else array)
            arrays[name], arrays[name + _SCALE] = np.ascontiguousarray(integers), scale
    return arrays


def unpacked(arrays: Mapping[str, Array]) -> tuple[dict[str, Array], dict[str, Array]]:
    """The weights and the ranges."""
    weights, ranges = {}, {}
    for name, array in arrays.items():
        if name.endswith(_RANGE):
            ranges[name.removesuffix(_RANGE)] = array.astype(np.float32)
        elif name.endswith(_ADAPTER):
            wide = array * arrays[name + _SCALE][:, None]
            weights[name] = wide.T if name.endswith(".up") else wide
        elif not name.endswith(_SCALE):
            weights[name] = array
    return weights, ranges


def stock_weights(path: Path, family: str) -> Callable[[str], Array]:
    """Reads an encoder's parameters by the names that they have in a `Network`."""
    file: Any = safe_open(path, "numpy")
    prefix = "bert." if family == "bert" else "roberta."
    # A checkpoint may wrap the encoder in a task's model, and use TensorFlow's names.
    names = {
        "encoder."
        + key.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): key
        for key in file.keys()  # noqa: SIM118
    }

    def read(name: str) -> Array:
        if name not in names:
            raise ModelError(f"{path} has no {name}")
        array: Array = file.get_tensor(names[name])
        return array.astype(np.float32, copy=False)

    return read


def write_adapted(
    network: NetworkSettings, stock: Path, arrays: Mapping[str, Array], folder: Path
) -> None:
    """Adapters are added to the weights that they adapt, and so cost nothing to run."""
    (own, ranges), read = unpacked(arrays), stock_weights(stock, network.config["model_type"])

    def weight(name: str) -> Array:
        module = name.removesuffix(".weight")
        if f"{module}.up" in own:
            merged: Array = read(name) + own[f"{module}.up"] @ own[f"{module}.down"]
            return merged
        return own[name] if name in own else read(name)

    write_graphs(network, weight, ranges, {}, Store(folder / files.WEIGHTS))

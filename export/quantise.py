"""Weights to int8, with activation outliers moved into the weights first."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from .store import Array

WEIGHT_LEVELS = 63
"""Seven bits: AVX2 adds pairs of products in 16 bits, which eight would overflow."""

Ranges = dict[str, Array]


def rows_to_int8(matrix: Array, levels: int = 127) -> tuple[Array, Array]:
    """Integers, and the scale of each row."""
    scale = np.maximum(np.abs(matrix).max(1), 1e-8).astype(np.float32) / np.float32(levels)
    return np.rint(matrix / scale[:, None]).astype(np.int8), scale


def smoothing(weight: Array, inputs: Array) -> Array:
    """A factor for each input channel that shares the range between activation and weight.

    This is SmoothQuant (Xiao et al. 2023). Inputs are multiplied by it, and weights divided.
    """
    columns = np.sqrt((weight**2).mean(0))
    factor = np.sqrt(np.maximum(columns, 1e-6) / np.maximum(inputs, np.median(inputs) / 2 + 1e-6))
    scaled: Array = (factor / np.median(factor)).astype(np.float32)
    return scaled


@contextmanager
def watching(network: nn.Module) -> Iterator[Ranges]:
    """While the block runs `network`, collect how large each linear layer's input channels are."""
    ranges: Ranges = {}
    sums: dict[str, Tensor] = {}

    def watch(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        # The fourth moment weighs rare large values without resting on a single one.
        sums[name] = sums.get(name, 0) + inputs[0].flatten(0, -2).pow(4).mean(0)

    linear = [(name, one) for name, one in network.named_modules() if isinstance(one, nn.Linear)]
    hooks = [one.register_forward_pre_hook(partial(watch, name)) for name, one in linear]
    try:
        with torch.no_grad():
            yield ranges
    finally:
        for hook in hooks:
            hook.remove()
    ranges.update({name: total.pow(0.25).numpy() for name, total in sums.items()})

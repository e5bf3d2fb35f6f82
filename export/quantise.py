"""Weights to int8, with activation outliers moved into the weights first."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .store import Array

WEIGHT_LEVELS = 63
"""Seven bits: AVX2 adds pairs of products in 16 bits, which eight would overflow."""

_COARSEST_STEP = 0.25
"""Of a usual activation. An encoder with outlier tokens would lose the others to one scale."""


class Extent(NamedTuple):
    """Of each input channel of a linear layer."""

    lowest: Array
    highest: Array
    usual: Array
    """About the median of its magnitude."""


Ranges = dict[str, Array]
Extents = dict[str, Extent]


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


def static_scale(extent: Extent, factor: Array) -> tuple[float, int] | None:
    """One step and zero point for all tokens' smoothed inputs, unless that is too coarse."""
    lowest, highest = (extent.lowest * factor).min(initial=0), (extent.highest * factor).max()
    step = float(highest - lowest) / 255
    if not 0 < step <= _COARSEST_STEP * (extent.usual * factor).mean():
        return None
    return step, min(255, round(float(-lowest) / step))

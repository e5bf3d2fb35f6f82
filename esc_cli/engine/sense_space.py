"""The space in which a bi-encoder compares targets with senses."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esc_cli.engine.batching import Floats
from esc_cli.inventory.base import Sense

Arrays = Mapping[str, NDArray[Any]]


class SenseSpace:
    """Projections from encoder states, and a learned vector for each sense known from training.

    `arrays` has the linear layers `target`, `gloss`, `gloss_in` and `gloss_out`, and `vectors`
    in the order of the sorted `fingerprints`. If it is empty, states are compared as they are.
    """

    def __init__(self, width: int, arrays: Arrays) -> None:
        self.width, self.arrays = width, arrays
        self._layers = {k: v.astype(np.float64) for k, v in arrays.items() if "." in k}
        self._fingerprints = arrays.get("fingerprints", np.empty(0, np.int64))
        self._rows = functools.lru_cache(maxsize=4_000)(self._find)

    def targets(self, means: Floats) -> Floats:
        return unit(self._linear("target", means) if self._layers else means)

    def gloss(self, mean: Floats) -> Floats:
        mean = unit(mean)
        if not self._layers:
            return mean
        hidden = np.maximum(self._linear("gloss_in", mean), 0)
        return unit(self._linear("gloss", mean) + self._linear("gloss_out", hidden))

    def learned(self, senses: Sequence[Sense]) -> Floats | None:
        """The senses' vectors, if all have one: learned and read vectors do not compare fairly."""
        return self._rows(tuple(senses))

    def _find(self, senses: tuple[Sense, ...]) -> Floats | None:
        wanted = np.array([sense.fingerprint for sense in senses])
        rows = self._fingerprints.searchsorted(wanted)
        if rows.max() >= len(self._fingerprints) or (self._fingerprints[rows] != wanted).any():
            return None
        return unit(self.arrays["vectors"][rows].astype(np.float32))

    def _linear(self, name: str, values: Floats) -> Floats:
        return values @ self._layers[f"{name}.weight"].T + self._layers[f"{name}.bias"]


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-24)
    return scaled

"""The space in which a bi-encoder compares targets with senses."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esc_cli.engine.batching import Floats
from esc_cli.engine.question import Question, for_candidates
from esc_cli.inventory.base import Sense

Arrays = Mapping[str, NDArray[Any]]


class SenseSpace:
    """Projections from encoder states, and a learned vector for each sense known from training.

    `arrays` has the linear layers `target`, `gloss`, `gloss_in` and `gloss_out`, maybe `exit`,
    `reduce`, `bar_in` and `bar_out`, and `vectors` in the order of the sorted `fingerprints`. If it
    is empty, states are compared as they are.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._rows = functools.lru_cache(maxsize=16_000)(lambda senses: self.rows(senses).tobytes())
        self._layer = functools.cache(self._widened)

    def targets(self, means: Floats, layer: str = "target") -> Floats:
        return unit(self._linear(layer, means) if self.arrays else means)

    def glosses(self, means: Floats) -> Floats:
        """Unit vectors for senses that are known by their definitions alone."""
        if "reduce.weight" in self.arrays:
            means = self._linear("reduce", means)
        means = unit(means)
        if not self.arrays:
            return means
        hidden = np.maximum(self._linear("gloss_in", means), 0)
        return unit(self._linear("gloss", means) + self._linear("gloss_out", hidden))

    def bars(self, targets: Floats) -> Floats:
        """How high a sense must score to fit each target, on a scale that calibration sets."""
        if "bar_in.weight" not in self.arrays:
            return np.zeros(len(targets))
        return self._linear("bar_out", np.maximum(self._linear("bar_in", targets), 0))[:, 0]

    def learned(self, rows: NDArray[np.intp]) -> Floats:
        return unit(self.arrays["vectors"][rows].astype(np.float32))

    def cosines(self, rows: NDArray[np.intp], targets: Floats) -> Floats:
        """Between each of these learned vectors and the unit vector beside it."""
        vectors = self.arrays["vectors"].take(rows, 0).astype(np.float32)
        cosines: Floats = dots(vectors, targets) / np.sqrt(dots(vectors, vectors) + 1e-24)
        return cosines

    def candidate_rows(self, questions: Sequence[Question]) -> NDArray[np.intp]:
        """The `rows` of all questions' senses, end to end."""
        return np.frombuffer(for_candidates(self._rows, questions), np.intp)

    def rows(self, senses: Sequence[Sense]) -> NDArray[np.intp]:
        """Each sense's row of `vectors`, or -1."""
        if not self.arrays:
            return np.full(len(senses), -1)
        known = self.arrays["fingerprints"]
        found = _rows(known, [one.fingerprint for one in senses])
        if any(one.linked for one in senses):
            linked = _rows(known, [(one.linked or one).fingerprint for one in senses])
            found = np.where(found >= 0, found, linked)
        return found

    def _linear(self, name: str, values: Floats) -> Floats:
        weight, bias = self._layer(name)
        return values @ weight + bias

    def _widened(self, name: str) -> tuple[Floats, Floats]:
        """In double precision, so that the other rows of a product cannot change an answer."""
        weight, bias = (self.arrays[f"{name}.{part}"] for part in ("weight", "bias"))
        return weight.T.astype(np.float64), bias.astype(np.float64)


def _rows(known: NDArray[np.int64], fingerprints: list[int]) -> NDArray[np.intp]:
    wanted = np.array(fingerprints, np.int64)
    rows = known.searchsorted(wanted)
    rows[known.take(rows, mode="clip") != wanted] = -1
    return rows


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt(dots(vectors, vectors) + 1e-24)[..., None]
    return scaled


def dots(first: Floats, second: Floats) -> Floats:
    """The dot product of each pair of rows."""
    products: Floats = np.einsum("...i,...i", first, second)
    return products

"""Word-in-Context: whether two uses of a word mean the same."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from esc_cli.engine.batching import Floats
from esc_cli.engine.shortlist import Shortlist
from esc_cli.formats.wic import Pair

_WINDOW = 2048


def similarities(shortlist: Shortlist, pairs: Sequence[Pair]) -> Floats:
    """The cosine between each pair's two targets."""
    parts = []
    for start in range(0, len(pairs), _WINDOW):
        sides = [
            side for pair in pairs[start : start + _WINDOW] for side in (pair.first, pair.second)
        ]
        vectors = shortlist.target_vectors(sides)
        parts.append((vectors[0::2] * vectors[1::2]).sum(1))
    return np.concatenate(parts)


def accuracy(cosines: Floats, same: Sequence[bool | None], threshold: float) -> float:
    return float(np.mean((cosines >= threshold) == np.array(same)))


def best_threshold(cosines: Floats, same: Sequence[bool | None]) -> float:
    """The threshold with the best accuracy, halfway between two neighbouring cosines."""
    order = np.argsort(cosines, kind="stable")
    edges = np.concatenate([[cosines.min() - 0.01], cosines[order], [cosines.max() + 0.01]])
    # Raising the threshold past a pair gains one if it is different, and loses one if not.
    gains = np.concatenate([[0], np.cumsum(np.where(np.array(same)[order], -1, 1))])
    cut = int(np.where(edges[1:] > edges[:-1], gains, -len(order) - 1).argmax())
    return float(edges[cut] + edges[cut + 1]) / 2

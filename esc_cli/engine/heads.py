"""The finder's network, which reads the states that a shortlist's encoder gives each word."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from esc_cli.engine.batching import Floats
from esc_cli.engine.sense_space import Arrays

if TYPE_CHECKING:
    from esc_cli.text.features import Words

Matrix = Any
"""NumPy's in annotation, and torch's in training."""


@dataclass
class Heads:
    weights: Mapping[str, Matrix]

    @classmethod
    def of_graph(cls, arrays: Arrays, graph: str) -> Heads:
        own = (name for name in arrays if name.startswith(f"{graph}."))
        return cls({name.partition(".")[2]: arrays[name] for name in own})

    def read(self, inputs: Mapping[str, Floats], words: Words, sizes: Iterable[int]) -> Floats:
        """`hidden`, for passages of these sizes. No other passage can change a word's answer:
        each has products of its own here, and the later ones must be in double precision."""
        parts = []
        for start, stop in itertools.pairwise(itertools.accumulate(sizes, initial=0)):
            own = {name: one[start:stop].astype(np.float32) for name, one in inputs.items()}
            before, after = words.before[start:stop] - start, words.after[start:stop] - start
            parts.append(self.hidden(own, before, after))
        return np.concatenate(parts)

    def hidden(self, inputs: Mapping[str, Matrix], before: Matrix, after: Matrix) -> Matrix:
        """A row for each word. `before` and `after` index its neighbours."""
        weights = self.weights
        own: Matrix = sum(values @ weights[name] for name, values in inputs.items())
        own = own.clip(min=0)
        around = own[before] @ weights["before"] + own[after] @ weights["after"]
        return own + (own @ weights["own"] + around).clip(min=0)

    def classes(self, hidden: Matrix) -> Matrix:
        """Each word's logits."""
        return hidden @ self.weights["classes"]

    def options(self, hidden: Matrix, places: Matrix, features: Matrix) -> Matrix:
        """The log odds of each option. `places` indexes its ends and the words beside it."""
        weights = self.weights
        around = hidden[places].reshape(len(places), len(weights["places"]))
        mixed = around @ weights["places"] + features @ weights["option"]
        return (mixed.clip(min=0) @ weights["odds"] + features @ weights["direct"])[:, 0]

    def calibrated(self, probabilities: Matrix) -> Matrix:
        """The chance that a found target is right, from the product of the heads' own."""
        slope, bias = self.weights["calibration"]
        chances = 1 / (1 + np.exp(-(slope * log_odds(probabilities) + bias)))
        return np.where(probabilities < 1, chances, 1)  # The input's tags left nothing to decide.


def log_odds(probabilities: Matrix) -> Matrix:
    inside = np.clip(probabilities, 1e-4, 1 - 1e-4)
    return np.log(inside / (1 - inside))

"""What a model is asked, and the flat arrays in which it answers."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from esc_cli.engine.batching import Encoder, Floats
from esc_cli.inventory.base import Sense


class WordStates(NamedTuple):
    """The mean state of each word of a passage, and where its tokens start."""

    encoder: Encoder
    means: Floats
    starts: list[int]

    def mean(self, first: int, stop: int) -> Floats:
        if stop - first == 1:
            return cast(Floats, self.means[first])
        sizes = np.diff(self.starts[first : stop + 1]).astype(np.float32)
        return cast(Floats, (self.means[first:stop] * sizes[:, None]).sum(0) / sizes.sum())


class Question(NamedTuple):
    """Which of `senses` do `words[first:stop]` have? A passage's questions share `words`."""

    words: list[str]
    first: int
    stop: int
    senses: Sequence[Sense]
    proper: bool = False
    """The word is tagged as a proper noun."""
    initial: bool = False
    """The word starts its sentence."""
    states: WordStates | None = None
    """Of `words`, if the finder has had them read."""


Scorer = Callable[[Sequence[Question]], Floats]
"""Gives a logit for each sense of each question, end to end."""


class Ragged:
    """Divides a flat array into rows of these sizes, as all candidates into each question's."""

    def __init__(self, sizes: Iterable[int]) -> None:
        self.sizes = np.fromiter(sizes, np.intp)
        self.starts = self.sizes.cumsum() - self.sizes
        self.rows = np.arange(len(self.sizes)).repeat(self.sizes)
        """The row of each element."""

    @classmethod
    def of(cls, questions: Sequence[Question]) -> Ragged:
        return cls(len(question.senses) for question in questions)

    def max(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts)

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(values, self.starts)

    def softmax(self, logits: Floats) -> Floats:
        odds = np.exp(logits - self.max(logits)[self.rows])
        probabilities: Floats = odds / self.sum(odds)[self.rows]
        return probabilities

    def ranks(self, values: Floats) -> NDArray[np.intp]:
        """0 for the largest of each row, 1 for the next. Ties go to the first."""
        ranks = np.empty_like(self.rows)
        ranks[np.lexsort((-values, self.rows))] = np.arange(len(values)) - self.starts[self.rows]
        return ranks

    def lists(self, values: NDArray[Any]) -> list[list[Any]]:
        flat, bounds = values.tolist(), [*self.starts.tolist(), len(values)]
        return [flat[start:stop] for start, stop in itertools.pairwise(bounds)]

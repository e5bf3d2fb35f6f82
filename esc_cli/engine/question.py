"""What a model is asked, and the flat arrays in which it answers."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, cast

import msgspec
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


class Question(msgspec.Struct, gc=False):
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

    def among(self, senses: Iterable[Sense]) -> Question:
        """The same question with other candidates."""
        return msgspec.structs.replace(self, senses=tuple(senses))


def for_candidates(
    describe: Callable[[tuple[Sense, ...]], bytes], questions: Sequence[Question]
) -> bytes:
    """Each question's description, end to end. A word's questions share one tuple of senses."""
    senses = [question.senses for question in questions]
    distinct = dict(zip(map(id, senses), senses, strict=True))
    described = {key: describe(tuple(one)) for key, one in distinct.items()}
    return b"".join(map(described.__getitem__, map(id, senses)))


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
        return cls([len(question.senses) for question in questions])

    def max(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts)

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(values, self.starts)

    def softmax(self, logits: Floats) -> Floats:
        odds = np.exp(logits - self.max(logits)[self.rows])
        probabilities: Floats = odds / self.sum(odds)[self.rows]
        return probabilities

    @functools.cached_property
    def places(self) -> NDArray[np.intp]:
        """Of each element within its row."""
        places: NDArray[np.intp] = np.arange(len(self.rows)) - self.starts[self.rows]
        return places

    def order(self, values: Floats) -> NDArray[np.intp]:
        """Sorts each row, with the largest first. Ties keep their order."""
        return np.lexsort((-values, self.rows))

    def ranks(self, values: Floats) -> NDArray[np.intp]:
        """0 for the largest of each row, 1 for the next."""
        ranks = np.empty_like(self.rows)
        ranks[self.order(values)] = self.places
        return ranks

    def argmax(self, values: Floats) -> NDArray[np.intp]:
        """Where in the flat array each row's largest is. Ties go to the first."""
        places = np.where(values < self.max(values)[self.rows], len(values), np.arange(len(values)))
        return np.minimum.reduceat(places, self.starts)

    def lists(self, values: NDArray[Any]) -> list[list[Any]]:
        flat, bounds = values.tolist(), [*self.starts.tolist(), len(values)]
        return [flat[start:stop] for start, stop in itertools.pairwise(bounds)]

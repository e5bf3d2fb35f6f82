"""An export's check of itself against torch."""

from __future__ import annotations

import functools
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from esc_cli.engine.question import Question
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.examples import example_words

RANGING = 200
"""The questions on which the sizes of activations are measured."""


def ranging_questions(count: int) -> list[Question]:
    return _questions(count, 0)


def check_questions(count: int) -> list[Question]:
    """Of other words than those that set the ranges."""
    return _questions(count, 1)


@functools.cache
def _questions(count: int, half: int) -> list[Question]:
    """Ambiguous words in WordNet's example sentences, which every installation has."""
    inventory, rng = wordnet(), random.Random(0)
    words = list(inventory.words())
    rng.shuffle(words)
    questions: list[Question] = []
    for lemma, pos in words[half::2]:
        senses = inventory.lookup(lemma, pos)
        if 2 < len(senses) < 9:
            found = [marked for sense in senses for marked in example_words(sense)]
            questions += [
                Question(*marked, senses) for marked in rng.sample(found, min(1, len(found)))
            ]
        if len(questions) == count:
            break
    return questions


@dataclass(frozen=True)
class Agreement:
    same: float
    """The share of questions with the same answer."""
    regret: float
    """The accuracy lost, if torch's probabilities are right: a flipped tie costs nothing."""
    shift: float
    """The mean total variation between the two sets of probabilities."""

    @classmethod
    def between(cls, reference: Sequence[list[float]], other: Sequence[list[float]]) -> Agreement:
        pairs = list(zip(map(np.array, reference), map(np.array, other), strict=True))
        return cls(
            same=float(np.mean([ours.argmax() == theirs.argmax() for theirs, ours in pairs])),
            regret=float(np.mean([theirs.max() - theirs[ours.argmax()] for theirs, ours in pairs])),
            shift=float(np.mean([np.abs(theirs - ours).sum() / 2 for theirs, ours in pairs])),
        )

    @property
    def holds(self) -> bool:
        return self.same >= 0.95 and self.regret <= 0.003 and self.shift <= 0.04

    def __str__(self) -> str:
        return f"{self.same:.1%} the same answers as torch, probabilities off by {self.shift:.4f}"

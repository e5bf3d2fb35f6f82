"""What speaks for a sense before any context is read: its frequency, and the word's capital."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from esc_cli.engine.question import Question
from esc_cli.engine.settings import Weights
from esc_cli.inventory.base import Sense

Case = Literal["lower", "capital", "untelling"]


def letter_case(question: Question) -> Case:
    """A capital tells nothing where a sentence or a quotation starts, or in a shouted word."""
    word = question.words[question.first]
    if word.islower():
        return "lower"
    before = question.words[question.first - 1] if question.first and not question.initial else ""
    inside = before[-1:].isalnum() or before == ","
    return "capital" if question.proper or (inside and word.istitle()) else "untelling"


class Background:
    """Frequencies are the training corpus's, or else the inventory's own, smoothed by rank."""

    __slots__ = ("_logits", "case", "prior")

    def __init__(self, senses: Sequence[Sense], case: Case, counts: Mapping[str, int]) -> None:
        seen = [counts.get(sense.id, 0) for sense in senses]
        seen = seen if any(seen) else [sense.count for sense in senses]
        self.prior = [
            math.log(n + 1 / (sense.rank or 2)) for n, sense in zip(seen, senses, strict=True)
        ]
        misfit = {"lower": True, "capital": False}.get(case)
        self.case = [-float(sense.capitalised == misfit) for sense in senses]
        self._logits: dict[Weights, list[float]] = {}

    def logits(self, weights: Weights) -> list[float]:
        if weights not in self._logits:
            pairs = zip(self.prior, self.case, strict=True)
            self._logits[weights] = [
                weights.prior * prior + weights.case * case for prior, case in pairs
            ]
        return self._logits[weights]

"""Labelled targets."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from esc_cli.engine.batching import Floats
from esc_cli.engine.question import Question
from esc_cli.inventory.base import Sense


@dataclass(slots=True)
class Label:
    """A question and the indices of its right senses, any of which will do."""

    question: Question
    gold: tuple[int, ...]
    given: bool = True
    """If not, `gold` is empty until a teacher fills it with its best guess."""
    teacher: Floats | None = None
    """The teacher's probabilities."""
    shortlist: Floats | None = None
    vector: Floats | None = None
    """Where the teacher places the target."""

    @property
    def sense(self) -> Sense:
        return self.question.senses[self.gold[0]]


Example = list[Label]
"""The labels of one passage."""


@functools.cache
def bare(sense: Sense) -> Sense:
    """The sense as a plain dictionary would give it: a lemma and a definition."""
    return Sense(f"bare {sense.id}", sense.lemma, sense.pos, sense.gloss)

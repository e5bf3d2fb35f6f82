"""What speaks for a sense before any context is read: its frequency, and the word's capital."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from esc_cli.engine.question import Question
from esc_cli.inventory.base import Sense


def letter_case(question: Question) -> int:
    """1 for a capital, -1 for none, and 0 where a sentence, a quotation or shouting hides it."""
    word = question.words[question.first]
    if word.islower():
        return -1
    before = question.words[question.first - 1] if question.first and not question.initial else ""
    inside = before[-1:].isalnum() or before == ","
    return int(question.proper or (inside and word.istitle()))


def log_priors(senses: Sequence[Sense], counts: Mapping[str, int]) -> list[float]:
    """Frequencies are the training corpus's, or else the inventory's own, smoothed by rank.

    A sense that a user added to ranked ones was never counted, and gets their mean.
    """
    seen = [counts.get(sense.id) or _linked_count(sense, counts) for sense in senses]
    seen = seen if any(seen) else [sense.count for sense in senses]
    pairs = list(zip(seen, senses, strict=True))
    ranked = [count + 1 / sense.rank for count, sense in pairs if sense.rank]
    unranked = fmean(ranked or [0.5])
    return [
        math.log(count + (1 / sense.rank if sense.rank else 0.5 if count else unranked))
        for count, sense in pairs
    ]


def _linked_count(sense: Sense, counts: Mapping[str, int]) -> int:
    linked = sense.linked
    return counts.get(linked.id, 0) if linked and linked.lemma == sense.lemma else 0

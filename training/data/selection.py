"""Choosing the unlabelled passages that are worth a teacher's time."""

from __future__ import annotations

import functools
import heapq
from collections import Counter
from collections.abc import Sequence

from esc_cli.inventory.base import PARTS_OF_SPEECH, Inventory
from esc_cli.pipeline.passages import Passage
from esc_cli.text.morphology import base_forms

_OVERHEAD = 10
"""Added to a passage's length, so that a heading or a list item does not win by being short."""


def varied(passages: Sequence[Passage], inventory: Inventory, words: int) -> list[Passage]:
    """Greedily, those with the most ambiguous words that the others chosen have seldom shown."""

    @functools.cache
    def ambiguous(form: str) -> str | None:
        lemmas = ((lemma, pos) for pos in PARTS_OF_SPEECH for lemma in base_forms(form, pos))
        return next((word[0] for word in lemmas if len(inventory.lookup(*word)) > 1), None)

    lemmas = [
        sorted({lemma for word in one.words if word.islower() and (lemma := ambiguous(word))})
        for one in passages
    ]
    seen: Counter[str] = Counter()

    def entry(index: int) -> tuple[float, int]:
        gain = sum(1 / (2 + seen[lemma]) for lemma in lemmas[index])
        return -gain / (len(passages[index].words) + _OVERHEAD), index

    # A gain only falls, so a passage that still leads once its own is renewed is the best.
    waiting, chosen = sorted(map(entry, range(len(passages)))), []
    while waiting and words > 0:
        renewed = entry(heapq.heappop(waiting)[1])
        if waiting and renewed > waiting[0]:
            heapq.heappush(waiting, renewed)
            continue
        chosen.append(renewed[1])
        seen.update(lemmas[renewed[1]])
        words -= len(passages[renewed[1]].words)
    return [passages[index] for index in sorted(chosen)]

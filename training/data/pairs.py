"""WiC and WSD as one task: two texts, and whether they show the same sense."""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from esc_cli.engine.shortlist import ShortlistEncoder

from .corpus import Corpus

Ids = tuple[int, ...]


class TextPair(NamedTuple):
    first: Ids
    second: Ids
    same: bool

    @property
    def length(self) -> int:
        return max(len(self.first), len(self.second))


def text_pairs(corpus: Corpus, encoder: ShortlistEncoder) -> list[TextPair]:
    """A WSD instance gives two: with its definition, and with a wrong one of the same word."""
    pairs, rng = [], random.Random(0)
    for pair in corpus.pairs:
        first, second = (
            tuple(one.tokens.ids) for one in encoder.readings([pair.first, pair.second])
        )
        pairs.append(TextPair(first, second, bool(pair.same)))
    for label in corpus.labels():
        usage = tuple(encoder.readings([label.question])[0].tokens.ids)
        wrong = [
            sense for index, sense in enumerate(label.question.senses) if index not in label.gold
        ]
        for sense, same in ((label.sense, True), (rng.choice(wrong), False)):
            pairs.append(TextPair(usage, tuple(encoder.gloss(sense).ids), same))
    return pairs


def merged(parts: Iterable[Sequence[TextPair]]) -> list[TextPair]:
    """Each pair once, whichever way round and in however many sets it comes."""
    unique: dict[frozenset[Ids], TextPair] = {}
    for pair in (pair for part in parts for pair in part):
        unique.setdefault(frozenset((pair.first, pair.second)), pair)
    return list(unique.values())


def batches_without_duplicates(
    pairs: Sequence[TextPair], size: int, rng: random.Random
) -> list[list[TextPair]]:
    """No text occurs twice in a batch: a pair that would repeat one waits for a later batch."""
    waiting = deque(rng.sample(pairs, len(pairs)))
    batches = []
    while waiting:
        batch: list[TextPair] = []
        texts: set[Ids] = set()
        passed = []
        while waiting and len(batch) < size:
            pair = waiting.popleft()
            if texts.isdisjoint(pair[:2]):
                batch.append(pair)
                texts.update((pair.first, pair.second))
            else:
                passed.append(pair)
        waiting.extendleft(reversed(passed))
        batches.append(batch)
    return batches

"""The few hits that `esc find` keeps of many: the best examples, the doubtful, the misfits."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from esc_cli.corpus.quotable import quotability
from esc_cli.corpus.search import Match, Search
from esc_cli.corpus.tagged import Mark
from esc_cli.document import LOW_CONFIDENCE
from esc_cli.errors import EscError

_Ranked = tuple[float, int, Match]
"""A score, minus the hit's place in the corpus, so that the earlier wins a tie, and the hit."""


@dataclass(slots=True)
class _Quotations:
    """Of one sense."""

    heap: list[_Ranked] = field(default_factory=list)
    least: float = -math.inf
    """The score to beat, once the heap is full."""
    seen: int = 0


def best(matches: Iterable[Match], search: Search, size: int) -> list[Match]:
    """For each sense, the sentences that are most quotable and most surely in that sense.

    Words come in alphabetical order, and a word's commonest sense first.
    """
    senses: defaultdict[str, _Quotations] = defaultdict(_Quotations)
    for place, (line, hits, document) in enumerate(matches):
        quality = None
        for mark in hits:
            if not mark.sense:
                continue
            kept = senses[mark.sense]
            kept.seen += 1
            score = _or_sure(mark.confidence) * _or_sure(mark.fit)
            if score <= kept.least:
                continue
            quality = quotability(line.text) if quality is None else quality
            score *= quality
            if score > kept.least and line.text not in [one[2].line.text for one in kept.heap]:
                push = heapq.heappushpop if len(kept.heap) == size else heapq.heappush
                push(kept.heap, (score, -place, Match(line, [mark], document)))
                kept.least = kept.heap[0][0] if len(kept.heap) == size else kept.least

    def order(sense: str) -> tuple[str, str, int, str]:
        entry = search.entry(senses[sense].heap[0][2].hits[0])
        return entry.lemma, entry.pos, -senses[sense].seen, sense

    return [
        match
        for sense in sorted(senses, key=order)
        for _, _, match in sorted(senses[sense].heap, reverse=True)
    ]


def doubtful(matches: Iterable[Match], size: int) -> list[Match]:
    """The least sure first. A target that was skipped for low confidence is least sure of all."""
    return _lowest(
        matches,
        size,
        lambda mark: 0.0 if mark.skipped == LOW_CONFIDENCE else mark.confidence,
        "no hit has a confidence, so none can be called doubtful",
    )


def misfits(matches: Iterable[Match], size: int) -> list[Match]:
    """First the hits that are least likely to have any sense of the inventory."""
    problem = "no hit has a `fit`, which --misfits ranks by; tag with a model that gives one"
    return _lowest(matches, size, lambda mark: mark.fit, problem)


def _lowest(
    matches: Iterable[Match], size: int, value_of: Callable[[Mark], float | None], problem: str
) -> list[Match]:
    any_hit = False

    def valued() -> Iterator[tuple[float, Mark, Match]]:
        nonlocal any_hit
        for match in matches:
            any_hit = any_hit or bool(match.hits)
            for mark in match.hits:
                if (value := value_of(mark)) is not None:
                    yield value, mark, match

    lowest = heapq.nsmallest(size, valued(), key=lambda entry: entry[0])
    if any_hit and not lowest:
        raise EscError(problem)
    return [match._replace(hits=[mark]) for _, mark, match in lowest]


def _or_sure(probability: float | None) -> float:
    """A sense that a person gave has no probability."""
    return 1.0 if probability is None else probability

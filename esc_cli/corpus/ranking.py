"""The few hits that `esc find` keeps of many: the best examples, the doubtful, the misfits."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from esc_cli.corpus.quotable import quotability
from esc_cli.corpus.search import Match, Search
from esc_cli.corpus.tagged import Mark
from esc_cli.document import LOW_CONFIDENCE
from esc_cli.errors import EscError

_Ranked = tuple[float, int, Match]
"""A score, minus the hit's place in the corpus, so that the earlier wins a tie, and the hit."""


def best(matches: Iterable[Match], search: Search, size: int) -> list[Match]:
    """For each sense, the sentences that are most quotable and most surely in that sense.

    Words come in alphabetical order, and a word's commonest sense first.
    """
    heaps: dict[str, list[_Ranked]] = {}
    seen: Counter[str] = Counter()
    for place, match in enumerate(matches):
        quality = None
        for mark in match.hits:
            if not mark.sense:
                continue
            seen[mark.sense] += 1
            heap = heaps.get(mark.sense) or heaps.setdefault(mark.sense, [])
            score = _or_sure(mark.confidence) * _or_sure(mark.fit)
            if len(heap) == size and score <= heap[0][0]:
                continue
            quality = quotability(match.line.text) if quality is None else quality
            score *= quality
            if len(heap) == size and score <= heap[0][0]:
                continue
            if all(kept.line.text != match.line.text for _, _, kept in heap):
                push = heapq.heappushpop if len(heap) == size else heapq.heappush
                push(heap, (score, -place, Match(match.line, [mark], match.document)))

    def order(sense: str) -> tuple[str, str, int, str]:
        entry = search.entry(heaps[sense][0][2].hits[0])
        return entry.lemma, entry.pos, -seen[sense], sense

    return [
        match
        for sense in sorted(heaps, key=order)
        for _, _, match in sorted(heaps[sense], reverse=True)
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

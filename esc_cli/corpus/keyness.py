"""How much a frequency differs between groups of texts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import log, log2
from typing import NamedTuple, TypeVar

Group = TypeVar("Group")

_UNSEEN = 0.5
"""Stands for a count of zero in a ratio."""


class Keyness(NamedTuple):
    """One group against all the others together."""

    log_likelihood: float
    """G² as Rayson and Garside (2000) define it. Above 3.84, p < 0.05."""
    log_ratio: float
    """The binary logarithm of the ratio of relative frequencies: 1 is twice as frequent."""


def keyness(count: int, size: int, other_count: int, other_size: int) -> Keyness | None:
    """None where one side has no text to compare."""
    if not (size and other_size):
        return None
    rate = (count + other_count) / (size + other_size)
    ratio = (count or _UNSEEN) / size / ((other_count or _UNSEEN) / other_size)
    return Keyness(_g2([(count, rate * size), (other_count, rate * other_size)]), log2(ratio))


class Difference(NamedTuple):
    """The test of whether a word's senses have the same shares in every group."""

    g2: float
    degrees_of_freedom: int

    def __str__(self) -> str:
        return f"G² {self.g2:,.1f}, df {self.degrees_of_freedom}"

    @property
    def excess(self) -> float:
        """G² less what chance alone gives, which grows with the numbers of senses and groups."""
        return self.g2 - self.degrees_of_freedom


def difference(senses: Sequence[Mapping[Group, int]]) -> Difference:
    """`senses` has, for each sense of one word, its counts in the groups where it occurs."""
    if len(senses) == 1:
        return Difference(0.0, 0)
    groups: Counter[Group] = Counter()
    for counts in senses:
        groups.update(counts)
    total = groups.total()
    cells = []
    for counts in senses:
        share = sum(counts.values()) / total
        cells += [(count, share * groups[group]) for group, count in counts.items()]
    return Difference(_g2(cells), (len(senses) - 1) * (len(groups) - 1))


def _g2(cells: Iterable[tuple[int, float]]) -> float:
    """From pairs of an observed and an expected count."""
    return max(0.0, 2 * sum(seen * log(seen / expected) for seen, expected in cells if seen))

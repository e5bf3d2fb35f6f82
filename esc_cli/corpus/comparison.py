"""Counts in the order in which they are shown, with their statistics."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple

from esc_cli.corpus.counts import Cell, Counts, Group, Item
from esc_cli.corpus.keyness import Difference, Keyness, difference, keyness

MOST_GROUPS_IN_FULL = 50
"""With more groups, an item is listed only in those where it occurs."""
_EMPTY = Cell()


class Section(NamedTuple):
    """The senses of one word, where words are compared; otherwise all items."""

    items: list[Item]
    word: tuple[str, str] | None = None
    difference: Difference | None = None

    @property
    def title(self) -> str:
        return f"{self.word[0].replace('_', ' ')} ({self.word[1].lower()})" if self.word else ""


class Figures(NamedTuple):
    """Of an item in a group."""

    group: Group
    cell: Cell
    per_million: float | None
    keyness: Keyness | None


class Comparison:
    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        self.of_words = (
            bool(counts.by) and counts.level == "sense" and not counts.search.filter.by_meaning
        )
        """Whether the senses are listed by word, those that differ most between groups first."""
        self._size = sum(map(counts.size, counts.groups))
        self._places = {group: place for place, group in enumerate(counts.groups)}
        self._rates = functools.lru_cache(10_000)(self._compute)  # Most items are equally rare.

    def sections(self, top: int | None, differing: bool) -> tuple[list[Section], str]:
        """The `top` words or items, and a note if there are more.

        `differing` drops the words that cannot differ, having one sense or being in one group.
        """
        if not self.of_words:
            items = self.counts.commonest()
            if self.counts.by:
                items.sort(key=self._strength, reverse=True)
            return [Section(items[:top])], _cut(top, len(items), f"{self.counts.level}s")
        ranked = []
        for word, items in self.counts.by_word().items():
            cells = [{group: cell.count for group, cell in i.cells.items()} for i in items]
            test = difference(cells)
            ranked.append((test.degrees_of_freedom > 0, test.excess, Section(items, word, test)))
        if differing and any(differs for differs, _, _ in ranked):
            ranked = [entry for entry in ranked if entry[0]]
        ranked.sort(key=lambda entry: entry[:2], reverse=True)
        return [section for _, _, section in ranked[:top]], _cut(top, len(ranked), "words")

    def figures(self, item: Item) -> Iterator[Figures]:
        total, groups = item.total, self.counts.groups
        if len(groups) > MOST_GROUPS_IN_FULL:
            groups = sorted(item.cells, key=self._places.__getitem__)
        for group in groups:
            cell = item.cells.get(group, _EMPTY)
            yield Figures(group, cell, *self._rates(group, cell.count, total))

    def _compute(self, group: Group, count: int, total: int) -> tuple[float | None, Keyness | None]:
        size = self.counts.size(group)
        key = keyness(count, size, total - count, self._size - size)
        return self.counts.per_million(count, group), key

    def most_typical(self, item: Item) -> Figures | None:
        """Of the groups that use an item more than the others do, the one with the highest G²."""
        total = item.total
        above = [
            (figures.keyness.log_likelihood, -place, figures)
            for place, figures in enumerate(self.figures(item))
            if figures.keyness
            and figures.cell.count * self._size >= total * self.counts.size(figures.group)
        ]
        return max(above)[2] if above else None

    def _strength(self, item: Item) -> float:
        figures = self.most_typical(item)
        return figures.keyness.log_likelihood if figures and figures.keyness else 0.0


def _cut(top: int | None, size: int, things: str) -> str:
    return f"the first {top:,} of {size:,} {things} are shown" if top and top < size else ""


def totals(section: Section) -> dict[Group, int]:
    """How often a section's items occur together, in each group."""
    found: dict[Group, int] = {}
    for item in section.items:
        for group, cell in item.cells.items():
            found[group] = found.get(group, 0) + cell.count
    return found

"""Frequencies of senses or coarser items, in the whole corpus or in its groups."""

from __future__ import annotations

import itertools
import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from esc_cli.corpus.search import Match, Search
from esc_cli.corpus.tagged import Line, Mark
from esc_cli.inventory.base import Sense, normal_lemma

Level = Literal["sense", "synset", "supersense", "lemma"]

NO_VALUE = "(none)"
_CONTEXT_CHARACTERS = 110


@dataclass(slots=True)
class Example:
    left: str
    word: str
    right: str
    file: str


@dataclass(slots=True)
class Cell:
    """An item within a group."""

    count: int = 0
    documents: int = 0
    last_document: int = -1
    examples: list[Example] | None = None


@dataclass(slots=True, eq=False)
class Group:
    name: str
    words: int = 0
    documents: int = 0
    last_document: int = -1
    targets: int = 0
    cells: dict[str, Cell] = field(default_factory=dict)
    """By the sense or lemma as a file spells it. Several may share a cell."""


@dataclass(slots=True)
class Item:
    """What is counted: a sense, a synset, a supersense or a lemma."""

    name: str
    entry: Sense | None
    """The first sense that was counted under it; none for a supersense or lemma."""
    cells: dict[Group, Cell] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return sum([cell.count for cell in self.cells.values()])

    @property
    def word(self) -> str:
        return self.entry.lemma.replace("_", " ") if self.entry else ""

    @property
    def gloss(self) -> str:
        return self.entry.gloss if self.entry else ""


class Counts:
    """Holds a cell for each item in each group where it occurs, and nothing for a sentence."""

    def __init__(
        self, search: Search, level: Level = "sense", by: str | None = None, examples: int = 0
    ) -> None:
        """Each cell keeps a random sample of `examples` lines, the same on every run."""
        self.search, self.level, self.by = search, level, by
        self.items: dict[str, Item] = {}
        self.groups: list[Group] = []
        self.without_sense = 0
        self.running_text = True
        """False for a concordance, of which neither words nor documents can be counted."""
        self._examples, self._random = examples, random.Random(0)

    def read(self, matches: Iterable[Match]) -> Counts:
        groups: dict[tuple[str | None, str], Group] = {}
        by_lemma, sampling = self.level == "lemma", bool(self._examples)
        for line, hits, document in matches:
            value = line.value(self.by) if self.by else ""
            # The outputs of two jobs may each have come from an `a.txt`.
            key = value, line.tagged.path if self.by == "file" else ""
            group = groups.get(key) or groups.setdefault(key, Group(value or NO_VALUE))
            group.words += line.words()
            group.targets += len(line.marks)
            group.documents += group.last_document != document
            group.last_document = document
            self.running_text &= not line.excerpt
            cells = group.cells
            for mark in hits:
                if not mark.sense:
                    self.without_sense += 1
                    continue
                name = mark.lemma if by_lemma else mark.sense
                cell = cells.get(name)
                if cell is None:
                    cell = cells[name] = self._item(mark).cells.setdefault(group, Cell())
                cell.count += 1
                if cell.last_document != document:
                    cell.documents += 1
                    cell.last_document = document
                if sampling:
                    self._sample(cell, line, mark)
        if self.by and list(groups) == [(None, "")]:
            raise self.search.no_field(self.by)
        namesakes = Counter(value for value, _ in groups)
        for (value, path), group in groups.items():
            group.name += f" in {path}" * (namesakes[value] > 1)
        self.groups = sorted(groups.values(), key=lambda group: _natural(group.name))
        if self.by == "folder":
            _shorten(self.groups)
        return self

    def size(self, group: Group) -> int:
        """What a frequency is relative to."""
        return group.words if self.running_text else group.targets

    def per_million(self, count: int, group: Group) -> float | None:
        return 1e6 * count / group.words if self.running_text and group.words else None

    def by_word(self) -> dict[tuple[str, str], list[Item]]:
        """At the level of senses: those of each lemma and part of speech, commonest first."""
        words: dict[tuple[str, str], list[Item]] = {}
        for item in self.commonest():
            assert item.entry
            words.setdefault((item.entry.lemma, item.entry.pos), []).append(item)
        return words

    def commonest(self) -> list[Item]:
        return sorted(self.items.values(), key=lambda item: (-item.total, item.name))

    def _item(self, mark: Mark) -> Item:
        entry = None if self.level == "lemma" else self.search.entry(mark)
        if entry is None:
            name = normal_lemma(mark.lemma)
        elif self.level == "supersense":
            name, entry = entry.supersense or NO_VALUE, None
        else:
            name = entry.id if self.level == "sense" else entry.concept
        return self.items.get(name) or self.items.setdefault(name, Item(name, entry))

    def _sample(self, cell: Cell, line: Line, mark: Mark) -> None:
        """Reservoir sampling, so that the lines show the tagger's errors in their true share."""
        kept = cell.examples = cell.examples or []
        full = len(kept) == self._examples
        place = int(self._random.random() * cell.count) if full else len(kept)
        if place < self._examples:
            kept[place : place + 1] = [Example(*line.around(mark, _CONTEXT_CHARACTERS), line.file)]


def _natural(name: str) -> tuple[bool, list[tuple[str, int, str]]]:
    """Puts `week 9` before `week 10`, and the group without a value last."""
    parts = re.findall(r"(\D*)0*(\d*)", name.casefold())
    return name == NO_VALUE, [(text, len(digits), digits) for text, digits in parts]


def _shorten(folders: list[Group]) -> None:
    """Drop the folders that all lie in: `texts/news` and `texts/blogs` are `news` and `blogs`."""
    paths = [group.name.split("/") for group in folders]
    parents = zip(*(path[:-1] for path in paths), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, parents)))
    for group, path in zip(folders, paths, strict=True):
        group.name = "/".join(path[shared:]) or "/"

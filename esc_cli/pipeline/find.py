"""The stage that finds what an input leaves open: its targets, or their lemmas and tags."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from esc_cli.document import Sentence
from esc_cli.formats.reading import Reader
from esc_cli.inventory.base import Inventory

if TYPE_CHECKING:
    from esc_cli.text.finder import Finder


class Find:
    """The tagger loads with the first sentence that needs it."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.analyses = False
        """Whether the words around targets that JSONL or a table marks get lemmas and tags too."""

    @functools.cached_property
    def _finder(self) -> Finder:
        from esc_cli.text.finder import Finder

        return Finder(self.inventory)

    def __call__(self, sentence: Sentence) -> Sentence:
        if sentence.needs == "targets":
            self._finder.fill(sentence)
        elif sentence.needs and not all(one.lemma and one.pos for one in sentence.targets):
            self._finder.complete(sentence)
        if self.analyses and sentence.needs == "lemmas":
            self._finder.analyse(sentence)
        return sentence


def sentences_with_targets(path: str, inventory: Inventory) -> Iterator[Sentence]:
    """The sentences of a file in any input format, with the targets that `esc annotate` sees."""
    return map(Find(inventory), Reader().sentences(path))

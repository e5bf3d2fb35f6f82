"""The inventory's lemma for a word of running text."""

from __future__ import annotations

import functools
import re

from esc_cli.inventory.base import (
    PARTS_OF_SPEECH,
    VERB,
    Inventory,
    Sense,
    normal_lemma,
    without_accents,
)
from esc_cli.text.morphology import CLITICS, base_forms
from esc_cli.text.spelling import plain


class Lemmatiser:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.of = functools.lru_cache(maxsize=40_000)(self._of)
        self.in_any_class = functools.lru_cache(maxsize=40_000)(self._in_any_class)

    def _of(self, form: str, pos: str, given: str | None = None) -> tuple[str, ...]:
        """The lemmas that a form in normal spelling may have, the commonest first.

        Words may be joined by a hyphen, a space or nothing, otherwise than in the lemma, but
        `1-0` is not `10`.
        """
        if given := given or (CLITICS.get(form) if pos == VERB else None):
            return tuple(sense.lemma for sense in self.inventory.candidates(given, pos)[:1])
        joints = () if form.isalpha() else ("_", "-") if form[:1].isdigit() else ("_", "-", "")
        joined = [form, *(re.sub("[-_]", joint, form) for joint in joints)]
        for spelling in dict.fromkeys([*joined, *map(without_accents, joined)]):
            senses = {
                one: self.inventory.lookup(one, pos)
                for one in _bases(spelling, pos, self.inventory)
            }
            if counts := {one: sum(s.count for s in own) for one, own in senses.items() if own}:
                return tuple(sorted(counts, key=counts.__getitem__, reverse=True))
        return ()

    def _in_any_class(self, form: str) -> frozenset[str]:
        return frozenset(lemma for pos in PARTS_OF_SPEECH for lemma in self._of(form, pos))


def _bases(form: str, pos: str, inventory: Inventory) -> list[str]:
    """A compound may be inflected on its first part, as `mothers-in-law` is."""
    head, hyphen, rest = form.partition("-")
    inner = [base + hyphen + rest for base in base_forms(head, pos)[1:]] if rest else []
    return [*base_forms(form, pos), *inventory.irregular(form, pos), *inner]


def senses_of(word: str, inventory: Inventory) -> list[Sense]:
    """All senses of a word as it is typed, and of the lemmas that it may be a form of."""
    form = normal_lemma(plain(word))
    found = (
        [
            sense
            for pos in PARTS_OF_SPEECH
            for lemma in dict.fromkeys(_bases(spelling, pos, inventory))
            for sense in inventory.lookup(lemma, pos)
        ]
        for spelling in (form, without_accents(form))
    )
    return next(filter(None, found), [])

"""The inventory's lemma for a word of running text."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from esc_cli.inventory.base import (
    ADJ,
    ADV,
    NOUN,
    PARTS_OF_SPEECH,
    VERB,
    Inventory,
    Sense,
    normal_lemma,
    without_accents,
)
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.morphology import base_forms
from esc_cli.text.spelling import plain
from esc_cli.text.tagging import PARTICLE, PROPN, Tag

# Where the inventory lacks a word in the tagger's part of speech, the tagger is probably wrong.
_TRIED = {
    NOUN: (NOUN, ADJ, VERB),
    PROPN: (NOUN, ADJ),
    VERB: (VERB, ADJ, NOUN),
    ADJ: (ADJ, NOUN, VERB, ADV),
    ADV: (ADV, ADJ, NOUN),
    PARTICLE: (ADV,),
}


class Lemma(NamedTuple):
    lemma: str
    pos: str
    others: tuple[str, ...] = ()


class Lemmatiser:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.find = functools.lru_cache(maxsize=30_000)(self._find)

    def _find(self, form: str, tag: Tag) -> Lemma | None:
        """`form` is in normal spelling. None if it is no content word of the inventory."""
        tried = _TRIED.get(tag.pos, ())
        tried = tried[:1] if tag.given else tried
        if tag.lemma:
            known = (self.inventory.candidates(tag.lemma, pos) for pos in tried)
            return next((Lemma(one[0].lemma, one[0].pos) for one in known if one), None)
        for pos in tried:
            if found := self.as_pos(form, pos, tag.inflected):
                return found
            if self._known_elsewhere(form, pos):
                return None
        return None

    def as_pos(self, form: str, pos: str, inflected: bool = False) -> Lemma | None:
        """Words may be joined by a hyphen, a space or nothing, otherwise than in the lemma."""
        joined = [form, *(re.sub("[-_]", joint, form) for joint in ("_", "-", ""))]
        for spelling in dict.fromkeys([*joined, *map(without_accents, joined)]):
            bases = dict.fromkeys(_bases(spelling, pos, self.inventory))
            if known := [lemma for lemma in bases if self.inventory.lookup(lemma, pos)]:
                break
        if len(known) < 2:
            return Lemma(known[0], pos) if known else None
        if known[0] in (form, without_accents(form)) and not inflected and pos != VERB:
            return Lemma(known[0], pos)
        if known[0] == form and inflected and pos == VERB:
            known = known[1:]
        best = max(known, key=lambda lemma: sum(s.count for s in self.inventory.lookup(lemma, pos)))
        return Lemma(best, pos, tuple(lemma for lemma in known if lemma != best))

    def _known_elsewhere(self, form: str, pos: str) -> bool:
        """Whether the tag is a good one for this word in English, though not in this inventory."""
        english = wordnet()
        return (
            self.inventory is not english
            and pos in (NOUN, VERB)
            and any(english.lookup(base, pos) for base in base_forms(form, pos))
        )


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

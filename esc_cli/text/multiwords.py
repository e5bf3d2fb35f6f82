"""Lemmas of several words in running text, inflected or split around an object."""

from __future__ import annotations

import functools
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from esc_cli.inventory.base import ADJ, ADV, NOUN, VERB, Inventory
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.morphology import base_forms
from esc_cli.text.tagging import PARTICLE, PROPN, Tag
from esc_cli.text.tokens import split_words

MOSTLY_LITERAL = Path(__file__).with_name("mostly_literal.txt")

_IN_OBJECT = ("DET", "PRON", "NUM", ADJ, NOUN, PROPN)
_PARTICLES = frozenset(["up", "down", "out", "off", "away", "back", "apart", "aside", "together"])
_PREPOSITIONS_TOO = frozenset(["on", "in", "over", "through", "around", "about", "along"])
_PATHS = frozenset(["way", "road", "thoroughfare", "passage", "passageway", "stairway", "stairs"])


class Multiword(NamedTuple):
    lemma: str
    pos: str
    stop: int
    """After the last adjacent word."""
    particle: int | None = None
    """Where a split verb's particle is."""


def mostly_literal() -> frozenset[tuple[str, str]]:
    """WordNet's entries whose words mostly just stand side by side, such as `go to`."""
    lines = MOSTLY_LITERAL.read_text(encoding="utf-8").splitlines()
    return frozenset((line.split()[0], line.split()[1]) for line in lines if line[0] != "#")


class Multiwords:
    def __init__(self, inventory: Inventory, literal: Collection[tuple[str, str]] = ()) -> None:
        self.inventory, self.literal = inventory, literal
        self._starting = functools.lru_cache(maxsize=30_000)(self._entries)

    def at(self, forms: list[str], tags: list[Tag], index: int) -> Multiword | None:
        """The longest one that starts at `index`. `forms` are in normal spelling."""
        entries = self._starting(forms[index])
        if not entries or index + 1 == len(forms):
            return None
        options = [one for second in _bases(forms[index + 1]) for one in entries.get(second, ())]
        options.sort(key=lambda entry: (-len(entry[2]), entry[1] != tags[index].pos))
        for lemma, pos, parts in options:
            stop = index + len(parts)
            if (
                _spelled(parts, forms[index:stop], pos)
                and _fits(pos, forms, tags, index, stop)
                and not self._is_literal(lemma, pos, tags, stop)
            ):
                return Multiword(lemma, pos, stop)
        return self._split(forms, tags, index) if tags[index].pos == VERB else None

    def _is_literal(self, lemma: str, pos: str, tags: list[Tag], stop: int) -> bool:
        last = tags[stop - 1].pos
        if pos == VERB and last == PARTICLE and stop < len(tags) and tags[stop].pos in _IN_OBJECT:
            return False  # `He looked up` is literal, but with an object it is one verb.
        return (lemma, pos) in self.literal or (
            pos == VERB and last == "ADP" and self._is_rare(lemma)
        )

    def _is_rare(self, verb: str) -> bool:
        """A verb and a preposition that WordNet has never seen tagged are mostly just that."""
        senses = self.inventory.lookup(verb, VERB) if self.inventory.built_in else ()
        return verb.count("_") == 1 and bool(senses) and not any(sense.count for sense in senses)

    def _split(self, forms: list[str], tags: list[Tag], verb: int) -> Multiword | None:
        """A verb, a short object, and a particle that governs no noun of its own."""
        index = verb + 1
        while index < min(len(forms), verb + 5) and tags[index].pos in _IN_OBJECT:
            if forms[index] in _PARTICLES and tags[index - 1].pos in (NOUN, "PRON"):
                break
            index += 1
        if index in (verb + 1, len(forms)) or tags[index - 1].pos not in (NOUN, PROPN, "PRON"):
            return None
        governs = index + 1 < len(forms) and (
            tags[index + 1].pos in _IN_OBJECT or forms[index + 1] == "of"
        )
        sure = forms[index] in _PARTICLES or (
            forms[index] in _PREPOSITIONS_TOO and tags[index].pos == PARTICLE
        )
        if sure and not governs:
            for lemma, pos, parts in self._starting(forms[verb]).get(forms[index], ()):
                if pos == VERB and len(parts) == 2:
                    return Multiword(lemma, pos, verb + 1, index)
        return None

    def _entries(self, form: str) -> dict[str, list[tuple[str, str, list[str]]]]:
        """The entries that may start with `form`, by their second word."""
        found: dict[str, list[tuple[str, str, list[str]]]] = {}
        for first in _bases(form):
            for joint in "_'/-":
                for lemma, pos in self.inventory.starting_with(first + joint):
                    parts = split_words(lemma.replace("_", " "))
                    if joint == "-":  # Only such as `court-martial` are also written apart.
                        parts = lemma.split("-") if _written_apart(lemma, pos) else []
                    if len(parts) > 1 and parts[0] == first:
                        found.setdefault(parts[1], []).append((lemma, pos, parts))
        return found


@functools.lru_cache(maxsize=30_000)
def _bases(form: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(base_forms(form, VERB) + base_forms(form, NOUN)))


def _written_apart(lemma: str, pos: str) -> bool:
    parts = lemma.split("-")
    return parts[-1] not in _PARTICLES | _PREPOSITIONS_TOO and _leads(parts, pos)


def _leads(parts: list[str], pos: str) -> bool:
    """Whether a noun of two words has its head first, as `attorney general` has.

    It does if the second is an adjective, and the whole is a kind of what the first word is.
    """
    english = wordnet()
    if pos != NOUN or len(parts) != 2 or not english.lookup(parts[1], ADJ):
        return False
    whole = english.lookup("_".join(parts), NOUN) or english.lookup("-".join(parts), NOUN)
    kinds = {sense.supersense for sense in english.lookup(parts[0], NOUN)[:1]}
    return bool(kinds) and (not whole or any(sense.supersense in kinds for sense in whole))


def _spelled(parts: list[str], forms: list[str], pos: str) -> bool:
    """Any one word may be inflected, but a verb only on its first and a noun on its head."""
    if len(forms) < len(parts):
        return False
    first = 0 if len(parts) > 2 or _leads(parts, pos) else -1
    heads = {VERB: (0,), NOUN: (len(parts) - 1, first)}.get(pos, ())
    return all(
        part == form or (number in heads and part in base_forms(form, pos))
        for number, (part, form) in enumerate(zip(parts, forms, strict=True))
    )


def _fits(pos: str, forms: list[str], tags: list[Tag], first: int, stop: int) -> bool:
    """Whether the tags allow these words to be one word of this part of speech."""
    start, end = tags[first].pos, tags[stop - 1].pos
    if pos == VERB:
        return start == VERB and not _is_path(forms, tags, first, stop)
    if pos == NOUN:
        after_subject = (
            first > 0 and tags[first - 1].pos in ("PRON", "AUX", "PART") and start == VERB
        )
        return (
            start not in ("DET", "ADP", ADV)
            and not after_subject
            and (end in (NOUN, PROPN, ADJ, "NUM", "X") or stop - first > 2)
        )
    return start != VERB or pos == ADV or tags[first].inflected


def _is_path(forms: list[str], tags: list[Tag], verb: int, stop: int) -> bool:
    """Whether someone moves or looks along a place, as in `look up the hill`."""
    if stop != verb + 2 or forms[verb + 1] not in ("up", "down", "off", "out", *_PREPOSITIONS_TOO):
        return False
    head = stop
    while (
        head < min(len(forms) - 1, stop + 4)
        and tags[head + 1].pos in (ADJ, NOUN, PROPN)
        and tags[head].pos in _IN_OBJECT
    ):
        head += 1
    if head == len(forms) or tags[head].pos not in (NOUN, PROPN):
        return False
    english = wordnet()
    verbs = [s for base in base_forms(forms[verb], VERB) for s in english.lookup(base, VERB)[:1]]
    nouns = [s for base in base_forms(forms[head], NOUN) for s in english.lookup(base, NOUN)[:1]]
    return any(sense.supersense in ("verb.motion", "verb.perception") for sense in verbs) and any(
        sense.supersense in ("noun.object", "noun.location")
        or {sense.lemma, sense.hypernym} & _PATHS
        for sense in nouns
    )

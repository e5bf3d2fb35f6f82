"""Lemmas of several words in running text, inflected or split around an object."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from esc_cli.inventory.base import ADJ, NOUN, PARTS_OF_SPEECH, VERB, without_accents
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.lemmas import Lemmatiser
from esc_cli.text.morphology import base_forms
from esc_cli.text.tokens import split_words

PARTICLES = frozenset("up down out off away back apart aside together".split())
_SEPARABLE = PARTICLES | frozenset("on in over through around about along".split())
_ONLY_BEFORE_NOUNS = frozenset("a an the my your his its our their".split())
"""No object ends in these: `turned his back`."""
_LONGEST_OBJECT = 4
_JOINTS, _SHORT = "_'/-", 4


class Option(NamedTuple):
    """A lemma that the words from `first` to `stop` may have."""

    lemma: str
    pos: str
    first: int
    stop: int
    last: int
    """Its last word, which for a split verb lies further on."""


class Multiwords:
    def __init__(self, lemmatiser: Lemmatiser) -> None:
        self.lemmatiser, self.inventory = lemmatiser, lemmatiser.inventory
        self._starting = functools.lru_cache(maxsize=40_000)(self._entries)

    def options(self, forms: list[str]) -> list[Option]:
        """All that the spelling allows. `forms` are in normal spelling."""
        found = list(self._options(forms))
        if not "".join(forms).isascii():
            found += self._options(list(map(without_accents, forms)))
        if "-" in forms:
            found += self._hyphenated(forms)
        return list(dict.fromkeys(found))

    def _hyphenated(self, forms: list[str]) -> Iterator[Option]:
        """Those that need words joined again which were divided at their hyphens."""
        inner = {
            index
            for index in range(1, len(forms) - 1)
            if forms[index] == "-" and (forms[index - 1][-1:] + forms[index + 1][:1]).isalnum()
        }
        if not inner:
            return
        starts = [n for n in range(len(forms) + 1) if n not in inner and n - 1 not in inner]
        joined = ["".join(forms[first:stop]) for first, stop in itertools.pairwise(starts)]
        for lemma, pos, first, stop, last in self.options(joined):
            yield Option(lemma, pos, starts[first], starts[stop], starts[last + 1] - 1)
        for form, (first, stop) in zip(joined, itertools.pairwise(starts), strict=True):
            for pos in PARTS_OF_SPEECH if stop - first > 1 else ():
                for lemma in self.lemmatiser.of(form, pos)[:1]:
                    yield Option(lemma, pos, first, stop, stop - 1)

    def _options(self, forms: list[str]) -> Iterator[Option]:
        entries = list(map(self._starting, forms))
        for index in range(1, len(forms)):
            form, first = forms[index], index - 1
            for second in _bases(form) if entries[first] else ():
                for lemma, pos, parts in entries[first].get(second, ()):
                    stop = first + len(parts)
                    if _spelled(parts, forms[first:stop], pos):
                        yield Option(lemma, pos, first, stop, stop - 1)
            if form in _SEPARABLE and forms[first] not in _ONLY_BEFORE_NOUNS:
                for verb in range(index - 2, max(-1, index - 2 - _LONGEST_OBJECT), -1):
                    if not forms[verb + 1][-1:].isalnum():
                        break
                    for lemma, pos, parts in entries[verb].get(form, ()):
                        if (
                            pos == VERB
                            and len(parts) == 2
                            and _spelled(parts, [forms[verb], form], pos)
                        ):
                            yield Option(lemma, pos, verb, verb + 1, index)

    def _entries(self, form: str) -> dict[str, list[tuple[str, str, list[str]]]]:
        """The entries that may start with `form`, by their second word."""
        found: dict[str, list[tuple[str, str, list[str]]]] = {}
        for first in _bases(form):
            for joint, lemma, pos in self._continuing(first):
                parts = split_words(lemma.replace("_", " "))
                if joint == "-":  # Only such as `court-martial` are also written apart.
                    parts = lemma.split("-") if _written_apart(lemma, pos) else []
                if len(parts) > 1 and parts[0] == first:
                    found.setdefault(parts[1], []).append((lemma, pos, parts))
        return found

    def _continuing(self, word: str) -> list[tuple[str, str, str]]:
        """The lemmas in which a joint follows `word`. Few others start with a long word."""
        prefixes = [word] if len(word) > _SHORT else [word + joint for joint in _JOINTS]
        entries = [one for prefix in prefixes for one in self.inventory.starting_with(prefix)]
        joined = [(lemma[len(word) : len(word) + 1], lemma, pos) for lemma, pos in entries]
        return [one for joint in _JOINTS for one in joined if one[0] == joint]


@functools.lru_cache(maxsize=30_000)
def _bases(form: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(base_forms(form, VERB) + base_forms(form, NOUN)))


def _written_apart(lemma: str, pos: str) -> bool:
    parts = lemma.split("-")
    return parts[-1] not in _SEPARABLE and _leads(parts, pos)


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
    if forms == parts or len(forms) < len(parts) or forms[1:-1] != parts[1:-1]:
        return forms == parts
    first = 0 if len(parts) > 2 or _leads(parts, pos) else -1
    heads = {VERB: (0,), NOUN: (len(parts) - 1, first)}.get(pos, ())
    return all(
        part == form or (number in heads and part in base_forms(form, pos))
        for number, (part, form) in enumerate(zip(parts, forms, strict=True))
    )

"""Lemmas for words that no dictionary has: compounds written solid, and slips in typing."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from esc_cli.inventory.base import PARTS_OF_SPEECH
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.language import is_english
from esc_cli.text.lemmas import Lemmatiser
from esc_cli.text.morphology import base_forms

_SHORTEST, _LONGEST = 6, 30
_LONG = 8
"""A shorter word often differs from another by only a vowel."""
_VOWELS = "aeiou"
_MISTYPED = 0.9
"""How likely a word is to be the one common word that a slip would explain."""


class Respeller:
    def __init__(self, lemmatiser: Lemmatiser) -> None:
        self.lemmatiser = lemmatiser
        self.of = functools.lru_cache(maxsize=10_000)(self._of)
        self.in_any_class = functools.lru_cache(maxsize=40_000)(self._in_any_class)

    def _of(self, form: str, pos: str) -> tuple[tuple[str, ...], float]:
        """The lemmas, if any, and how likely it is that they are meant."""
        if not self._is_unknown(form):
            return (), 0.0
        common = wordnet().attested
        for place in range(3, len(form) - 1):
            left, right = form[:place], form[place:]
            if left in common and (lemmas := self.lemmatiser.of(f"{left}_{right}", pos)):
                return lemmas, 1.0
        stems = base_forms(form, pos)
        near = {one for stem in stems for one in common.intersection(_corrections(stem))}
        meant = [one for one in near if wordnet().frequency(one, pos) is not None]
        return self.lemmatiser.of(meant[0], pos)[:1] if len(meant) == 1 else (), _MISTYPED

    def _in_any_class(self, form: str) -> frozenset[str]:
        classes = PARTS_OF_SPEECH if self._is_unknown(form) else ()
        return frozenset(lemma for pos in classes for lemma in self._of(form, pos)[0])

    def _is_unknown(self, form: str) -> bool:
        if not (_SHORTEST <= len(form) <= _LONGEST and form.isalpha() and form.isascii()):
            return False
        if is_english(form):
            return False
        return self.lemmatiser.inventory is wordnet() or not self.lemmatiser.in_any_class(form)


def _corrections(stem: str) -> Iterator[str]:
    """With two letters swapped, a consonant doubled or single, or a vowel added or dropped.

    No letter is replaced, since that too often leads from a rare word to a common one, as from
    `neuritic` to `neurotic`. The first letter stays, and so do the vowels of a suffix.
    """
    for place in range(1, len(stem)) if len(stem) >= _SHORTEST - 1 else ():
        left, letter, right = stem[:place], stem[place], stem[place + 1 :]
        yield left + right[:1] + letter + right[1:]
        if letter not in _VOWELS:
            yield left + right if letter == left[-1] else left + 2 * letter + right
        if len(stem) >= _LONG and len(right) > 1:
            yield from (left + vowel + letter + right for vowel in _VOWELS)
            if letter in _VOWELS:
                yield left + right

"""What the finder's heads are told beside the encoder's states: capitals, and WordNet's counts."""

from __future__ import annotations

import functools
import itertools
import math
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esc_cli.engine.batching import Floats
from esc_cli.inventory.base import ADJ, NOUN, PARTS_OF_SPEECH, Sense, normal_lemma, without_accents
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.morphology import base_forms
from esc_cli.text.multiwords import Option
from esc_cli.text.spelling import main_part, standard, usage

_ENDINGS = [("ing",), ("ed",), ("s",), ("ly",), ("er", "est")]
_WRITINGS = "noun.communication"
_ESTABLISHED = 15
"""A capitalised person tagged this often in WordNet, such as God, is a word and not a name."""

# The first columns of a word's row are WordNet's counts for each part of speech, or -1.
_COUNTS = len(PARTS_OF_SPEECH)
SILENT, PROPER, LOWER, _CAPITAL, UPPER, _, PERSON = range(_COUNTS, _COUNTS + 7)


class _Sentence(NamedTuple):
    words: list[str]
    forms: list[str]
    rows: bytes


class Words:
    """Sentences end to end."""

    def __init__(self, sentences: Sequence[list[str]], like: Words | None = None) -> None:
        """`like` has as many sentences, and saves describing those that are the same."""
        self._described: list[_Sentence] = [
            like._described[n] if like and like._described[n].words == words else _sentence(words)
            for n, words in enumerate(sentences)
        ]
        self.forms = [one.forms for one in self._described]
        """For each sentence, in normal spelling. Of a contraction, the verb."""
        self.starts = list(itertools.accumulate(map(len, sentences), initial=0))
        rows = b"".join([one.rows for one in self._described])
        self.rows = np.frombuffer(bytearray(rows), np.float32).reshape(self.starts[-1], -1)
        self._sentences = np.repeat(np.arange(len(sentences)), np.diff(self.starts))
        places, bounds = np.arange(self.starts[-1]), np.array(self.starts)
        self.before = np.maximum(places - 1, bounds[self._sentences])
        self.after = np.minimum(places + 1, bounds[self._sentences + 1] - 1)

    def features(self) -> Floats:
        counts, places = self.rows[:, :_COUNTS], np.arange(len(self.rows))
        smoothed = np.where(counts < 0, 0, counts + 0.5)
        shares = smoothed / (smoothed.sum(1, keepdims=True) + 1e-9)
        lower, capital = (np.bincount(self._sentences, self.rows[:, n]) for n in (LOWER, _CAPITAL))
        # Capitals say less in a heading, and their absence less where a writer uses none.
        style = np.column_stack([capital / (lower + capital + 1), lower == 0, capital == 0])
        edges = self.before == places, self.after == places
        known = counts >= 0, np.log1p(smoothed) / 4, shares
        return np.column_stack(
            [np.ones(len(places)), *known, self.rows[:, PROPER:], style[self._sentences], *edges]
        )

    def options(self, options: Sequence[tuple[int, Option]]) -> tuple[NDArray[np.intp], Floats]:
        """The places and rows of options, each given with the number of its sentence."""
        ends: list[int] = []
        rows = []
        for number, (lemma, pos, first, stop, last) in options:
            forms, start = self.forms[number], self.starts[number]
            ends += start + first, start + last
            rows.append(_option_row(lemma, pos, tuple(forms[first:stop]), last - stop + 1))
        firsts, lasts = np.array(ends, np.intp).reshape(-1, 2).T
        places = np.column_stack([self.before[firsts], firsts, lasts, self.after[lasts]])
        width = len(_option_row("", NOUN, ("",), 0)) // 4
        return places, np.frombuffer(bytearray(b"".join(rows)), np.float32).reshape(-1, width)


def option_features(rows: Floats) -> Floats:
    """The first column of an option's row is its count in WordNet."""
    return np.column_stack([rows[:, 0] == 0, np.log1p(rows[:, 0]) / 2, rows[:, 1:]])


def is_proper(senses: Sequence[Sense]) -> bool:
    """Whether any may take a capital, as `Earth` may, and is not one particular person.

    Nor does a book count that has a person's name, as `John` has.
    """
    named = [one for one in senses if one.capitalised or one.lemma.title() in one.synonyms]
    others = [one for one in named if not _is_individual(one)]
    return any(len(others) == len(named) or one.supersense != _WRITINGS for one in others)


def _is_individual(sense: Sense) -> bool:
    if sense.supersense != "noun.person" or sense.count >= _ESTABLISHED:
        return False
    return bool(wordnet().related(sense.concept, "instance_of"))


def _sentence(words: list[str]) -> _Sentence:
    described = list(map(_describe, standard(words)))
    forms, rows = [form for form, _ in described], b"".join([row for _, row in described])
    return _Sentence(words, forms, rows)


@functools.lru_cache(maxsize=40_000)
def _describe(parts: tuple[str, ...]) -> tuple[str, bytes]:
    """A word's form and its row."""
    word = parts[main_part(parts)] if parts else "*"
    form = normal_lemma(word)
    plain, english, capital = without_accents(form), wordnet(), word[:1].isupper()
    counts = usage(plain)
    lemmas = base_forms(plain, NOUN) if capital else ()
    nouns = [sense for lemma in lemmas for sense in english.lookup(lemma, NOUN)]
    row = [
        *(counts.get(pos, -1) for pos in PARTS_OF_SPEECH),
        not parts,
        is_proper(nouns),
        word.islower(),
        capital,
        word.isupper() and len(word) > 1,
        is_proper(nouns[:1]),
        any(sense.capitalised and _is_individual(sense) for sense in nouns),
        any(not sense.capitalised for sense in nouns),
        capital and is_proper(english.lookup(plain, ADJ)),
        any(map(str.isdigit, word)),
        not any(map(str.isalnum, word)),
        "-" in word,
        len(word) < 3,
        *map(form.endswith, _ENDINGS),
    ]
    return form, array("f", row).tobytes()


@functools.lru_cache(maxsize=20_000)
def _option_row(lemma: str, pos: str, forms: tuple[str, ...], gap: int) -> bytes:
    english, lemma = wordnet(), without_accents(lemma)
    senses = english.lookup(lemma, pos)
    head = forms[-1 if pos == NOUN else 0]
    rivals = (english.frequency(one, pos) or 0 for one in base_forms(head, pos) if one != lemma)
    row = [
        sum(sense.count for sense in senses),
        1,
        math.log1p(max(rivals, default=0)) / 4,
        math.log(len(senses) or 1),
        *(pos == one for one in PARTS_OF_SPEECH),
        len(forms) == 1 and not gap,
        len(forms) == 2,
        len(forms) > 2,
        gap > 0,
        gap / 4,
        "_".join(forms) == lemma,
        is_proper(senses),
        any(sense.capitalised and _is_individual(sense) for sense in senses),
        any(sense.hypernym in base_forms(head, pos) for sense in senses),
    ]
    return array("f", row).tobytes()

"""A user's dictionary, held in memory."""

from __future__ import annotations

import bisect
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from esc_cli.errors import InputError
from esc_cli.inventory.base import PARTS_OF_SPEECH, Inventory, Sense, normal_lemma, normal_pos

# Dictionaries list such words too, but they are never targets.
_CLOSED_CLASSES = frozenset(
    (
        "prep preposition adp conj conjunction cconj sconj pron pronoun det determiner art "
        "article intj interj interjection num numeral part particle aux phrase prefix suffix "
        "c p x u"
    ).split()
)


class Entry(NamedTuple):
    """A sense as a file gives it."""

    line: int | None
    id: str
    lemma: str
    pos: str
    gloss: str
    synset: str | None = None
    supersense: str | None = None
    synonyms: tuple[str, ...] = ()
    hypernym: str | None = None
    examples: tuple[str, ...] = ()
    frequency: int = 0
    rank: int | None = None


class Dictionary(Inventory):
    """The order of a file's rows means nothing, unless its format says that it does."""

    def __init__(self, source: str, entries: Iterable[Entry]) -> None:
        self.name = Path(source).name
        by_word: dict[tuple[str, str], dict[str, Sense]] = {}
        self._by_id: dict[str, Sense] = {}
        for entry in entries:
            if entry.pos.lower().rstrip(".") in _CLOSED_CLASSES:
                continue
            sense = _sense(entry, source)
            # Synonyms may share an id, and a row may be repeated, but an id has one meaning.
            first = self._by_id.setdefault(sense.id, sense)
            if first.gloss != sense.gloss:
                problem = f"the id {sense.id} already stands for {first.gloss[:60]!r}"
                raise InputError(source, entry.line, problem)
            by_word.setdefault((sense.lemma, sense.pos), {}).setdefault(sense.id, sense)
        if not by_word:
            raise InputError(source, None, "the dictionary has no senses")
        self._words = sorted(by_word)
        self._senses = {
            word: tuple(sorted(senses.values(), key=lambda s: (s.rank or 0, s.gloss, s.id)))
            for word, senses in by_word.items()
        }
        digest = hashlib.sha256()
        for word in self._words:
            digest.update(
                repr([tuple(vars(sense).values()) for sense in self._senses[word]]).encode()
            )
        self.signature = digest.hexdigest()[:16]

    def lookup(self, lemma: str, pos: str) -> tuple[Sense, ...]:
        return self._senses.get((lemma, pos), ())

    def sense(self, sense_id: str) -> Sense | None:
        return self._by_id.get(sense_id)

    def synset(self, name: str) -> tuple[Sense, ...]:
        return tuple(
            sense for word in self._senses.values() for sense in word if sense.synset == name
        )

    def words(self) -> Iterator[tuple[str, str]]:
        return iter(self._words)

    def starting_with(self, prefix: str) -> list[tuple[str, str]]:
        first, stop = (
            bisect.bisect_left(self._words, (prefix + end, "")) for end in ("", "\U0010ffff")
        )
        return self._words[first:stop]


def _sense(entry: Entry, source: str) -> Sense:
    for name in ("lemma", "pos", "id", "gloss"):
        if not getattr(entry, name):
            raise InputError(source, entry.line, f"this sense has no {name}")
    pos = normal_pos(entry.pos)
    if pos is None:
        problem = f"unknown part of speech {entry.pos!r}; use {', '.join(PARTS_OF_SPEECH)}"
        raise InputError(source, entry.line, problem)
    return Sense(
        id=entry.id,
        lemma=normal_lemma(entry.lemma),
        pos=pos,
        gloss=" ".join(entry.gloss.split()),
        synset=entry.synset,
        supersense=entry.supersense,
        synonyms=tuple("_".join(word.split()) for word in entry.synonyms),
        hypernym=entry.hypernym,
        examples=entry.examples,
        rank=entry.rank,
        count=entry.frequency,
    )

"""A user's dictionary, held in memory."""

from __future__ import annotations

import bisect
import functools
import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from esc_cli.errors import InputError
from esc_cli.inventory.base import (
    PARTS_OF_SPEECH,
    Inventory,
    Relation,
    Sense,
    normal_lemma,
    normal_pos,
)
from esc_cli.inventory.wordnet import wordnet

Word = tuple[str, str]
"""A lemma and a part of speech, in normal spelling."""

# Dictionaries list such words too, but they are never targets. The letters are WN-LMF's.
_OTHER_CLASSES = frozenset(
    (
        "prep preposition adp conj conjunction cconj sconj pron pronoun det determiner art "
        "article intj interj interjection num numeral part particle aux phrase prefix suffix "
        "c p t x u"
    ).split()
)


class Record(NamedTuple):
    """A sense as a file gives it."""

    source: str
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
    ili: str | None = None
    forms: tuple[str, ...] = ()
    """Inflected forms and other spellings of the lemma."""


def is_word_class(tag: str) -> bool:
    return bool(normal_pos(tag)) or tag.strip().lower().rstrip(".") in _OTHER_CLASSES


class Dictionary(Inventory):
    """The order of a file's rows means nothing, unless its format says that it does.

    `hierarchy` has pairs of a concept and its hypernym. A word's senses are made at its first
    look-up, since a run meets few of a large dictionary's words.
    """

    def __init__(
        self, name: str, records: Iterable[Record], hierarchy: Iterable[tuple[str, str]] = ()
    ) -> None:
        self.name = name
        self.records: dict[str, Record] = {}
        self._by_word: dict[Word, dict[str, Record]] = {}
        self._senses: dict[Word, tuple[Sense, ...]] = {}
        self._hierarchy = hierarchy
        for record in records:
            if (word := _word(record)) is None:
                continue
            # Synonyms may share an id, and a row may be repeated, but an id has one meaning.
            first = self.records.setdefault(record.id, record)
            if first is not record and first.gloss.split() != record.gloss.split():
                problem = f"the id {record.id} already stands for {first.gloss[:60]!r}"
                raise InputError(record.source, record.line, problem)
            self._by_word.setdefault(word, {}).setdefault(record.id, record)

    @functools.cached_property
    def signature(self) -> str:
        digest = hashlib.sha256()
        for word in self._words:
            records = self._by_word[word]
            digest.update(msgspec.json.encode([word, *(records[id][2:] for id in sorted(records))]))
        return digest.hexdigest()[:16]

    def lookup(self, lemma: str, pos: str) -> tuple[Sense, ...]:
        word = lemma, pos
        if word not in self._senses:
            if word not in self._by_word:
                return ()
            senses = (_sense(record, word) for record in self._by_word[word].values())
            self._senses[word] = tuple(sorted(senses, key=lambda s: (s.rank or 0, s.gloss, s.id)))
        return self._senses[word]

    def sense(self, sense_id: str) -> Sense | None:
        record = self.records.get(sense_id)
        word = _word(record) if record else None
        return next(s for s in self.lookup(*word) if s.id == sense_id) if word else None

    def synset(self, name: str) -> tuple[Sense, ...]:
        """WordNet's names for a synset reach the senses that have its ILI id."""
        if name not in self._members and (theirs := wordnet().synset(name)):
            name = theirs[0].ili or name
        senses = (sense for word in self._members.get(name, ()) for sense in self.lookup(*word))
        return tuple(sense for sense in senses if name in (sense.synset, sense.ili))

    def resolve(self, name: str) -> tuple[Sense, ...]:
        """WordNet's sense keys reach the linked sense of the same word."""
        if found := super().resolve(name):
            return found
        key = wordnet().sense(name)
        return tuple(s for s in self.lookup(key.lemma, key.pos) if s.ili == key.ili) if key else ()

    def words(self) -> Iterator[Word]:
        return iter(self._words)

    def starting_with(self, prefix: str) -> list[Word]:
        first, stop = (
            bisect.bisect_left(self._words, (prefix + end, "")) for end in ("", "\U0010ffff")
        )
        return self._words[first:stop]

    def supersenses(self) -> set[str]:
        return {record.supersense for _, record in self._each() if record.supersense}

    def irregular(self, form: str, pos: str) -> list[str]:
        return list(self._forms.get((form, pos), ()))

    def related(self, concept: str, relation: Relation) -> tuple[str, ...]:
        above, below = (tuple(links.get(concept, ())) for links in self._links)
        return {"hyponyms": below, "any": above + below}.get(relation, above)

    @functools.cached_property
    def _words(self) -> list[Word]:
        return sorted(self._by_word)

    def _each(self) -> Iterator[tuple[Word, Record]]:
        return ((word, one) for word, own in self._by_word.items() for one in own.values())

    @functools.cached_property
    def _members(self) -> dict[str, dict[Word, None]]:
        """The words of each synset, by its id and by its ILI id."""
        members: dict[str, dict[Word, None]] = {}
        for word, record in self._each():
            for name in filter(None, (record.synset, record.ili)):
                members.setdefault(name, {})[word] = None
        return members

    @functools.cached_property
    def _forms(self) -> dict[Word, dict[str, None]]:
        forms: dict[Word, dict[str, None]] = {}
        for (lemma, pos), record in self._each():
            for form in record.forms:
                forms.setdefault((normal_lemma(form), pos), {})[lemma] = None
        return forms

    @functools.cached_property
    def _links(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        above: dict[str, list[str]] = {}
        below: dict[str, list[str]] = {}
        for concept, hypernym in self._hierarchy:
            above.setdefault(concept, []).append(hypernym)
            below.setdefault(hypernym, []).append(concept)
        return above, below


def _word(record: Record) -> Word | None:
    """None for a word of a class that is never tagged."""
    pos = normal_pos(record.pos)
    if pos and record.lemma and record.id and record.gloss:
        return normal_lemma(record.lemma), pos
    if not pos and is_word_class(record.pos):
        return None
    missing = [name for name in ("lemma", "pos", "id", "gloss") if not getattr(record, name)]
    problem = (
        f"this sense has no {missing[0]}"
        if missing
        else f"unknown part of speech {record.pos!r}; use {', '.join(PARTS_OF_SPEECH)}"
    )
    raise InputError(record.source, record.line, problem)


def _sense(record: Record, word: Word) -> Sense:
    lemma, pos = word
    theirs = [s for s in wordnet().synset(record.ili) if s.pos == pos] if record.ili else []
    linked = next((s for s in theirs if s.lemma == lemma), theirs[0]) if theirs else None
    name = (record.lemma,) if record.lemma[:1].isupper() else ()
    return Sense(
        id=record.id,
        lemma=lemma,
        pos=pos,
        gloss=" ".join(record.gloss.split()),
        synset=record.synset,
        supersense=record.supersense,
        synonyms=tuple("_".join(synonym.split()) for synonym in record.synonyms or name),
        hypernym=record.hypernym,
        examples=record.examples,
        rank=record.rank,
        count=record.frequency,
        nltk=linked.nltk if linked else None,
        ili=record.ili,
        linked=linked,
    )

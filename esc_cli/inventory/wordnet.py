"""WordNet 3.0, read from the SQLite file that the build puts beside this module."""

from __future__ import annotations

import functools
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import msgspec

from esc_cli.errors import EscError
from esc_cli.inventory.base import (
    ADJ,
    ADV,
    NOUN,
    VERB,
    Inventory,
    Relation,
    Sense,
    normal_key,
    normal_lemma,
)

_DATABASE = Path(__file__).with_name("wordnet.sqlite")

# Hypernym and similar to; then derived form, pertainym, verb group, topic, attribute, see also.
_ABOVE = ("@", "@i", "&")
_SYMBOLS = {
    "above": _ABOVE,
    "hypernyms": ("@", "@i"),
    "instance_of": ("@i",),
    "hyponyms": ("~", "~i"),
    "near": (*_ABOVE, "+", "\\", "$", ";c", "=", "^"),
}
_POINTERS = {
    relation: re.compile(rf"(?:^| )(?:{'|'.join(map(re.escape, symbols))}):(\S+)").findall
    for relation, symbols in _SYMBOLS.items()
} | {"any": re.compile(r":(\S+)").findall}
_POS = {"n": NOUN, "v": VERB, "a": ADJ, "s": ADJ, "r": ADV}
_KEY_TYPES = {"1": NOUN, "2": VERB, "3": ADJ, "4": ADV, "5": ADJ}

_SENSES = """
SELECT key_tail, rank, count, entry FROM senses JOIN synsets USING (ili) WHERE lemma = ? AND pos = ?
"""
_ALL_OF_WORD, _ONE_OF_WORD = f"{_SENSES} ORDER BY rank", f"{_SENSES} AND key_tail = ?"
_ATTESTED = "SELECT lemma FROM senses WHERE count > 0"


class _Synset(msgspec.Struct, array_like=True, gc=False):
    id: str
    supersense: str
    words: tuple[str, ...]
    hypernym: str | None
    gloss: str
    paper_gloss: str | None
    examples: tuple[str, ...]
    nltk: str
    ili: str


_synset = msgspec.json.Decoder(_Synset).decode


class WordNet(Inventory):
    """Sense ids are sense keys; synsets are Princeton's offsets, as in `08420278-n`."""

    name = "WordNet 3.0"
    signature = "wn30"
    built_in = True

    def __init__(self) -> None:
        if not _DATABASE.exists():
            raise EscError("WordNet is compiled when esc is installed; run: pip install -e .")
        self._db = sqlite3.connect(
            f"{_DATABASE.as_uri()}?immutable=1", uri=True, check_same_thread=False
        )
        self._db.execute(f"PRAGMA mmap_size = {_DATABASE.stat().st_size}")
        self._cached = functools.lru_cache(maxsize=25_000)(self._read)
        self._frequencies = functools.lru_cache(maxsize=2_000)(self._count)
        self._by_key = functools.lru_cache(maxsize=25_000)(self._read_one)

    def lookup(self, lemma: str, pos: str) -> tuple[Sense, ...]:
        return self._cached(lemma, pos)

    def sense(self, sense_id: str) -> Sense | None:
        return self._by_key(sense_id)

    def synset(self, name: str) -> tuple[Sense, ...]:
        offset = self._offset(name.strip().lower())
        query = "SELECT entry FROM links JOIN synsets USING (ili) WHERE id = ?"
        row = self._db.execute(query, (offset,)).fetchone()
        if offset is None or row is None:
            return ()
        lemmas = dict.fromkeys(map(str.lower, _synset(row[0]).words))
        senses = (sense for lemma in lemmas for sense in self.lookup(lemma, _POS[offset[-1]]))
        return tuple(sense for sense in senses if sense.synset == offset)

    def words(self) -> Iterator[tuple[str, str]]:
        return self._db.execute("SELECT DISTINCT lemma, pos FROM senses")

    def starting_with(self, prefix: str) -> list[tuple[str, str]]:
        query = "SELECT DISTINCT lemma, pos FROM senses WHERE lemma >= ? AND lemma < ?"
        return self._db.execute(query, (prefix, prefix + "\x7f")).fetchall()

    def supersenses(self) -> set[str]:
        return {row[0] for row in self._db.execute("SELECT DISTINCT supersense FROM synsets")}

    def related(self, concept: str, relation: Relation) -> tuple[str, ...]:
        row = self._db.execute("SELECT pointers FROM links WHERE id = ?", (concept,)).fetchone()
        return tuple(dict.fromkeys(_POINTERS[relation](row[0]))) if row else ()

    def frequency(self, lemma: str, pos: str) -> int | None:
        """How often a word's senses were tagged in all; None if there is no such word."""
        return self._frequencies(lemma).get(pos)

    def irregular(self, form: str, pos: str) -> list[str]:
        """The lemmas that WordNet's exception lists give for an inflected form."""
        return self._exceptions.get((form, pos), [])

    @functools.cached_property
    def attested(self) -> frozenset[str]:
        """The lemmas of which a sense was ever tagged."""
        return frozenset(row[0] for row in self._db.execute(_ATTESTED))

    @functools.cached_property
    def _exceptions(self) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for form, pos, lemma in self._db.execute("SELECT form, pos, lemma FROM exceptions"):
            found.setdefault((form, pos), []).append(lemma)
        return found

    def _count(self, lemma: str) -> dict[str, int]:
        query = "SELECT pos, sum(count) FROM senses WHERE lemma = ? GROUP BY pos"
        return dict(self._db.execute(query, (lemma,)))

    def _read(self, lemma: str, pos: str) -> tuple[Sense, ...]:
        rows = self._db.execute(_ALL_OF_WORD, (lemma, pos)).fetchall()
        return tuple([_sense(lemma, pos, *row) for row in rows])

    def _read_one(self, key: str) -> Sense | None:
        lemma, _, tail = normal_key(key).lower().partition("%")
        pos = _KEY_TYPES.get(tail[:1], "")
        row = self._db.execute(_ONE_OF_WORD, (lemma, pos, tail)).fetchone()
        return _sense(lemma, pos, *row) if row else None

    def _offset(self, name: str) -> str | None:
        """The synset that a name stands for, as in `08420278-n`."""
        if match := re.fullmatch(r"(?:wn:)?(\d{8})-?([nvasr])", name):
            return f"{match[1]}-{match[2].replace('s', 'a')}"
        if match := re.fullmatch(r"i([1-9]\d{0,8})", name):
            query = "SELECT entry FROM synsets WHERE ili = ?"
            row = self._db.execute(query, (int(match[1]),)).fetchone()
            return _synset(row[0]).id if row else None
        if match := re.fullmatch(r"(.+)\.([nvasr])\.(\d{1,3})", name):
            senses = self.lookup(normal_lemma(match[1]), _POS[match[2]])
            counted = [sense for sense in senses if match[2] != "s" or "%5" in sense.id]
            return dict(enumerate((sense.synset for sense in counted), 1)).get(int(match[3]))
        return None


def _sense(lemma: str, pos: str, tail: str, rank: int, count: int, entry: str) -> Sense:
    synset = _synset(entry)
    return Sense(
        id=f"{lemma}%{tail}",
        lemma=lemma,
        pos=pos,
        gloss=synset.gloss,
        synset=synset.id,
        supersense=synset.supersense,
        synonyms=synset.words,
        hypernym=synset.hypernym,
        examples=synset.examples,
        rank=rank,
        count=count,
        paper_gloss=synset.paper_gloss,
        nltk=synset.nltk,
        ili=synset.ili,
    )


@functools.cache
def wordnet() -> WordNet:
    """The one WordNet of this process."""
    return WordNet()

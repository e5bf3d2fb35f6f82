"""WordNet 3.0, read from the SQLite file that the build puts beside this module."""

from __future__ import annotations

import functools
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from esc_cli.errors import EscError
from esc_cli.inventory.base import PARTS_OF_SPEECH, Inventory, Relation, Sense, normal_key

_DATABASE = Path(__file__).with_name("wordnet.sqlite")

# Hypernym and similar to; then derived form, pertainym, verb group, topic, attribute, see also.
_ABOVE = ("@", "@i", "&")
_SYMBOLS = {"above": _ABOVE, "near": (*_ABOVE, "+", "\\", "$", ";c", "=", "^")}

_LOOKUP = """
SELECT key_tail, rank, count, synset, supersense, words, hypernym, gloss, paper_gloss, examples
FROM senses JOIN synsets ON synset = id WHERE lemma = ? AND pos = ? ORDER BY rank
"""


class WordNet(Inventory):
    """Sense ids are sense keys; synsets are Princeton's offsets, as in `08420278-n`."""

    name = "WordNet 3.0"
    signature = "wn30"

    def __init__(self) -> None:
        if not _DATABASE.exists():
            raise EscError("WordNet is compiled when esc is installed; run: pip install -e .")
        self._db = sqlite3.connect(
            f"{_DATABASE.as_uri()}?immutable=1", uri=True, check_same_thread=False
        )
        self._cached = functools.lru_cache(maxsize=25_000)(self._read)

    def lookup(self, lemma: str, pos: str) -> tuple[Sense, ...]:
        return self._cached(lemma, pos)

    def sense(self, sense_id: str) -> Sense | None:
        key = normal_key(sense_id).lower()
        lemma = key.partition("%")[0]
        senses = (sense for pos in PARTS_OF_SPEECH for sense in self.lookup(lemma, pos))
        return next((sense for sense in senses if sense.id == key), None)

    def words(self) -> Iterator[tuple[str, str]]:
        return self._db.execute("SELECT DISTINCT lemma, pos FROM senses")

    def starting_with(self, prefix: str) -> list[tuple[str, str]]:
        query = "SELECT DISTINCT lemma, pos FROM senses WHERE lemma >= ? AND lemma < ?"
        return self._db.execute(query, (prefix, prefix + "\x7f")).fetchall()

    def related(self, concept: str, relation: Relation) -> tuple[str, ...]:
        row = self._db.execute("SELECT pointers FROM synsets WHERE id = ?", (concept,)).fetchone()
        pointers = (pointer.split(":") for pointer in (row[0].split() if row else ()))
        wanted = _SYMBOLS.get(relation)
        return tuple(dict.fromkeys(to for symbol, to in pointers if not wanted or symbol in wanted))

    def frequency(self, lemma: str, pos: str) -> int | None:
        """How often a word's senses were tagged in all; None if there is no such word."""
        query = "SELECT sum(count) FROM senses WHERE lemma = ? AND pos = ?"
        total: int | None = self._db.execute(query, (lemma, pos)).fetchone()[0]
        return total

    def irregular(self, form: str, pos: str) -> list[str]:
        """The lemmas that WordNet's exception lists give for an inflected form."""
        return self._exceptions.get((form, pos), [])

    @functools.cached_property
    def _exceptions(self) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for form, pos, lemma in self._db.execute("SELECT form, pos, lemma FROM exceptions"):
            found.setdefault((form, pos), []).append(lemma)
        return found

    def _read(self, lemma: str, pos: str) -> tuple[Sense, ...]:
        rows = self._db.execute(_LOOKUP, (lemma, pos))
        return tuple(
            Sense(
                id=f"{lemma}%{tail}",
                lemma=lemma,
                pos=pos,
                gloss=gloss,
                synset=synset,
                supersense=supersense,
                synonyms=tuple(words.split()),
                hypernym=above,
                examples=tuple(examples.splitlines()),
                rank=rank,
                count=count,
                paper_gloss=paper,
            )
            for tail, rank, count, synset, supersense, words, above, gloss, paper, examples in rows
        )


@functools.cache
def wordnet() -> WordNet:
    """The one WordNet of this process."""
    return WordNet()

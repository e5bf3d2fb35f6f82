"""Compile Princeton's WordNet 3.0 files into one SQLite file.

`setup.py` runs this before esc's dependencies exist, so it uses the standard library alone.
"""

from __future__ import annotations

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

# Other copies of WordNet 3.0, such as Debian's, have other synset offsets.
INDEX_SHA256 = "68b3a468cddfd8e92134b9b0624339a02a1b837159243c297c5f138a3d618392"

_FILES = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
_KEY_TYPES = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
_HYPERNYMS = ("@", "@i")

# Most of a query's time goes to its columns, so a synset's `entry` is one JSON array.
_SCHEMA = """
CREATE TABLE synsets (ili INTEGER PRIMARY KEY, supersense TEXT, entry TEXT);
CREATE TABLE links (id TEXT PRIMARY KEY, ili INTEGER, pointers TEXT) WITHOUT ROWID;
CREATE TABLE senses (lemma TEXT, pos TEXT, rank INTEGER, key_tail TEXT, ili INTEGER, count INTEGER,
                     PRIMARY KEY (lemma, pos, rank, key_tail)) WITHOUT ROWID;
CREATE TABLE exceptions (form TEXT, pos TEXT, lemma TEXT,
                         PRIMARY KEY (form, pos, lemma)) WITHOUT ROWID;
"""


def compile_wordnet(source: Path, database: Path) -> None:
    """Write `database` from the folder that holds `index.sense` and its kin."""
    index = (source / "index.sense").read_text(encoding="ascii")
    if hashlib.sha256(index.encode()).hexdigest() != INDEX_SHA256:
        raise ValueError(f"{source} is not Princeton's WordNet 3.0")
    database.unlink(missing_ok=True)
    with closing(sqlite3.connect(database)) as db:
        db.executescript(_SCHEMA)
        rows, links = zip(*_synsets(source), strict=True)
        ilis = {synset: ili for synset, ili, _ in links}
        db.executemany("INSERT INTO synsets VALUES (?,?,?)", rows)
        db.executemany("INSERT INTO links VALUES (?,?,?)", links)
        db.executemany("INSERT INTO senses VALUES (?,?,?,?,?,?)", _senses(index, ilis))
        db.executemany("INSERT OR IGNORE INTO exceptions VALUES (?,?,?)", _exceptions(source))
        db.commit()
        db.execute("VACUUM")


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("ascii").splitlines() if line[:1].strip()]


def _synsets(source: Path) -> Iterator[tuple[tuple[int, str, str], tuple[str, int, str]]]:
    """Each one's row of `synsets` and of `links`."""
    supersenses = [line.split()[1] for line in _lines(source / "lexnames")]
    entries, types = {}, {}
    for name, letter in _FILES.items():
        for line in _lines(source / f"data.{name}"):
            head, text = line.split("|", 1)
            fields = head.split()
            words_end = 4 + 2 * int(fields[3], 16)
            words = [re.sub(r"\(\w+\)$", "", word) for word in fields[4:words_end:2]]
            starts = range(words_end + 1, words_end + 1 + 4 * int(fields[words_end]), 4)
            links = [(fields[i], f"{fields[i + 1]}-{fields[i + 2]}") for i in starts]
            entries[f"{fields[0]}-{letter}"] = (supersenses[int(fields[1])], words, links, text)
            types[f"{fields[0]}-{letter}"] = fields[2]
    names = _nltk_names(source, types)
    # The Interlingual Index began by numbering these synsets, in this order.
    in_order = sorted(entries, key=lambda synset: ("arvn".index(synset[-1]), synset))
    ilis = {synset: number for number, synset in enumerate(in_order, 1)}
    for synset, (supersense, words, links, text) in entries.items():
        above = [entries[other][1][0] for kind, other in links if kind in _HYPERNYMS]
        gloss = re.split(r'[;:]\s*"', text)[0].strip("; ")
        paper_gloss = re.sub(r'"[^"]*"', "", text).strip("; ")
        examples = re.findall(r'"([^"]+)"', text.strip("; ")[len(gloss) :])
        entry = (
            synset,
            supersense,
            words,
            above[0] if above else None,
            gloss,
            None if paper_gloss == gloss else paper_gloss,
            examples,
            names[words[0].lower(), synset],
            f"i{ilis[synset]}",
        )
        pointers = " ".join(dict.fromkeys(f"{kind}:{other}" for kind, other in links))
        row = ilis[synset], supersense, json.dumps(entry, separators=(",", ":"))
        yield row, (synset, ilis[synset], pointers)


def _nltk_names(source: Path, types: dict[str, str]) -> dict[tuple[str, str], str]:
    """By lemma and synset. NLTK counts a word's satellite adjectives among themselves."""
    names = {}
    for name, letter in _FILES.items():
        for line in _lines(source / f"index.{name}"):
            lemma, _, count, *fields = line.split()
            satellites = 0
            for rank, offset in enumerate(fields[-int(count) :], 1):
                kind = types[f"{offset}-{letter}"]
                satellites += kind == "s"
                number = satellites if kind == "s" else rank
                names[lemma, f"{offset}-{letter}"] = f"{lemma}.{kind}.{number:02d}"
    return names


def _senses(index: str, ilis: dict[str, int]) -> Iterator[tuple[str, str, int, str, int, int]]:
    for line in index.splitlines():
        key, offset, rank, count = line.split()
        lemma, tail = key.split("%")
        name = _KEY_TYPES[tail[0]]
        yield lemma, name.upper(), int(rank), tail, ilis[f"{offset}-{_FILES[name]}"], int(count)


def _exceptions(source: Path) -> Iterator[tuple[str, str, str]]:
    for name in _FILES:
        for line in _lines(source / f"{name}.exc"):
            form, *lemmas = line.split()
            yield from ((form, name.upper(), lemma) for lemma in lemmas)

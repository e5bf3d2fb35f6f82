"""Keeps the ids of all targets in one output unique."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from pathlib import PurePath

from esc_cli.document import Sentence, Target
from esc_cli.errors import EscError, InputError

_TO_FIND = ".t"
"""After a sentence's id, this stands for the ids of all targets that are yet to be found in it."""


class Ids:
    """Ids that esc makes give way to others, and so do those of a file that is already tagged
    when it is joined to others. Any other id that is used twice is an error."""

    def __init__(self) -> None:
        # The ids of a large corpus would not fit in memory; this database spills to disk.
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("PRAGMA journal_mode = OFF")
        self._seen.execute("CREATE TABLE ids (id TEXT PRIMARY KEY, file INT) WITHOUT ROWID")
        self._source = self._stem = self._file_prefix = ""
        self._file = self._sentences = 0
        self._any_to_find = False

    def close(self) -> None:
        self._seen.close()

    def begin(self, name: str) -> None:
        """The sentences from here on are another file's."""
        self._source, self._file, self._file_prefix = name, self._file + 1, ""
        self._stem = "_".join(PurePath(name).name.partition(".")[0].split())

    def claim(self, sentence: Sentence) -> None:
        """Note the sentence's ids, after changing those that must and may be changed."""
        self._sentences += 1
        try:
            if self._file_prefix or not self._insert(sentence):
                self._rename(sentence)
        except sqlite3.OperationalError as error:
            problem = f"cannot keep the list of ids in the temporary folder: {error}"
            raise EscError(problem) from None

    def _insert(self, sentence: Sentence) -> bool:
        """All of the ids, or none if one is taken."""
        ids = [target.id for target in sentence.targets]
        if self._any_to_find and any(map(self._owner, {_place(name) for name in ids})):
            return False
        if sentence.needs == "targets":
            place = _place(sentence.target_id(0))
            query = "SELECT 1 FROM ids WHERE id >= ? AND id < ?"
            if self._seen.execute(query, (place, place + ":")).fetchone():
                return False
            ids.append(place)
            self._any_to_find = True
        before = self._seen.total_changes
        try:
            self._seen.executemany(f"INSERT INTO ids VALUES (?, {self._file})", zip(ids))
        except sqlite3.IntegrityError:
            done = ids[: self._seen.total_changes - before]
            self._seen.executemany("DELETE FROM ids WHERE id = ?", zip(done))
            return False
        return True

    def _owner(self, name: str) -> int:
        """The number of the file that has this id, or 0."""
        row = self._seen.execute("SELECT file FROM ids WHERE id = ?", (name,)).fetchone()
        return row[0] if row else 0

    def _rename(self, sentence: Sentence) -> None:
        clashes = self._clashes(sentence)
        tagged = any(target.sense or target.skipped for target in sentence.targets)
        joined = bool(self._file_prefix) or (tagged and any(0 < n < self._file for _, n in clashes))
        for target, owner in clashes:
            if not (target.numbered or (joined and owner < self._file)):
                raise self._used_twice(target, owner)
        changed = [(one, one.id) for one in sentence.targets if joined or one.numbered]
        for prefix in self._prefixes(sentence, joined):
            sentence.id_prefix = prefix
            for target, name in changed:
                target.id = prefix + name
            if self._insert(sentence):
                self._file_prefix = prefix * joined
                return
            for target, owner in self._clashes(sentence):
                if owner == self._file and not target.numbered:
                    raise self._used_twice(target, owner)

    def _clashes(self, sentence: Sentence) -> list[tuple[Target, int]]:
        clashes, here = [], set()
        for target in sentence.targets:
            owner = self._owner(target.id) or self._owner(_place(target.id))
            if owner or target.id in here:
                clashes.append((target, owner or self._file))
            here.add(target.id)
        return clashes

    def _prefixes(self, sentence: Sentence, joined: bool) -> Iterator[str]:
        if joined:
            yield self._file_prefix or f"{self._stem}."
            yield f"{self._stem}-{self._file}."
        elif sentence.document and not sentence.id.startswith(sentence.document):
            yield "_".join(sentence.document.split()) + "."
        for attempt in range(self._sentences, self._sentences + 100):
            yield f"n{attempt}."
        raise self._used_twice(Target(sentence.id, "", "", 0, 0), self._file)

    def _used_twice(self, target: Target, owner: int) -> InputError:
        cure = "; to keep several files apart, give -o a folder" * (owner < self._file)
        return InputError(self._source, target.line, f"the id {target.id} is used twice{cure}")


def _place(target_id: str) -> str:
    """What stands for this id while its sentence's targets are yet to be found."""
    stem, mark, number = target_id.rpartition(_TO_FIND)
    return stem + mark if number.isdecimal() else ""

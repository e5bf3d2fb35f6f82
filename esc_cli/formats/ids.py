"""Keeps the ids of all targets in one output unique."""

from __future__ import annotations

import sqlite3

from esc_cli.document import Sentence
from esc_cli.errors import EscError, InputError


class Ids:
    """The ids of a large corpus would not fit in memory; this database spills to disk."""

    def __init__(self) -> None:
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("PRAGMA journal_mode = OFF")
        self._seen.execute("CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")
        self._source, self._files = "", 0

    def close(self) -> None:
        self._seen.close()

    def begin(self, path: str) -> None:
        """The sentences from here on are another file's."""
        self._source, self._files = "<stdin>" if path == "-" else path, self._files + 1

    def claim(self, sentence: Sentence) -> None:
        before = self._seen.total_changes
        try:
            self._seen.executemany(
                "INSERT INTO ids VALUES (?)", [(target.id,) for target in sentence.targets]
            )
        except sqlite3.IntegrityError:
            target = sentence.targets[self._seen.total_changes - before]
            cure = "; to keep several files apart, give -o a folder" * (self._files > 1)
            problem = f"the id {target.id} is used twice{cure}"
            raise InputError(self._source, target.line, problem) from None
        except sqlite3.OperationalError as error:
            problem = f"cannot keep the list of ids in the temporary folder: {error}"
            raise EscError(problem) from None

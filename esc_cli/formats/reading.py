"""Any input to one stream of sentences."""

from __future__ import annotations

import functools
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from esc_cli.document import Item, Sentence
from esc_cli.errors import EscError, InputError
from esc_cli.formats import conllu, fews, jsonl, raganato
from esc_cli.formats.names import INPUT_FORMATS
from esc_cli.formats.recognition import recognise
from esc_cli.inventory.base import Inventory
from esc_cli.io.source import Source

if TYPE_CHECKING:
    from esc_cli.text.finder import Finder


@dataclass
class Reader:
    """`format` is one of `INPUT_FORMATS`, or None to recognise each input's."""

    inventory: Inventory
    format: str | None = None
    encoding: str = "utf-8"

    @functools.cached_property
    def finder(self) -> Finder:
        from esc_cli.text.finder import Finder

        return Finder(self.inventory)

    def read(self, paths: Iterable[str]) -> Iterator[Item]:
        """All inputs in order. Text without ids of its own is named by its place: d000, d001."""
        # The ids of a large corpus would not fit in memory; this database spills to disk.
        with closing(sqlite3.connect("", check_same_thread=False)) as seen:
            seen.execute("PRAGMA journal_mode = OFF")
            seen.execute("CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")
            for number, path in enumerate(paths):
                source = Source(path, self.encoding)
                for item in self._items(source, f"d{number:03d}"):
                    if isinstance(item, Sentence):
                        _claim_ids(seen, item, source.name, number > 0)
                    yield item

    def sentences(self, path: str) -> Iterator[Sentence]:
        return (item for item in self.read([path]) if isinstance(item, Sentence))

    def _items(self, source: Source, document: str) -> Iterator[Item]:
        match self.format or recognise(source):
            case "xml":
                return raganato.read(source)
            case "jsonl":
                return jsonl.read(source, lambda: self.finder, document)
            case "conllu":
                return conllu.read(source, self.finder, document)
            case "fews":
                return fews.read(source, document)
            case "text" | "lines":
                from esc_cli.formats import raw

                return raw.read(
                    source.text(), source.name, self.finder, document, self.format == "lines"
                )
        raise EscError(f"no input format {self.format!r}; choose from {', '.join(INPUT_FORMATS)}")


def _claim_ids(seen: sqlite3.Connection, sentence: Sentence, source: str, later: bool) -> None:
    before = seen.total_changes
    try:
        seen.executemany(
            "INSERT INTO ids VALUES (?)", [(target.id,) for target in sentence.targets]
        )
    except sqlite3.IntegrityError:
        target = sentence.targets[seen.total_changes - before]
        cure = "; to keep several files apart, give -o a folder" * later
        raise InputError(source, target.line, f"the id {target.id} is used twice{cure}") from None
    except sqlite3.OperationalError as error:
        raise EscError(f"cannot keep the list of ids in the temporary folder: {error}") from None

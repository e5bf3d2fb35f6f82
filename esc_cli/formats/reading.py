"""Any input to one stream of sentences. Nothing here tags a word or opens an inventory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from esc_cli.document import Item, Sentence
from esc_cli.errors import EscError
from esc_cli.formats import input_formats
from esc_cli.formats.base import Options
from esc_cli.formats.ids import Ids
from esc_cli.formats.markup import XmlSource
from esc_cli.formats.recognition import recognise
from esc_cli.io.source import Source


class Input(NamedTuple):
    """A file, with the names that it has in the output."""

    path: str
    document: str = "d000"
    """Starts the ids of what has none of its own."""
    file: str | None = None
    """The `file` of its metadata, in place of the path."""


@dataclass
class Reader:
    """`format` is the name of an input format, or None to recognise each input's."""

    format: str | None = None
    encoding: str = "utf-8"
    text_column: str | None = None
    gold: bool = False
    trees: bool = True
    """Sentences keep the XML that they came from, which has their other words' lemmas and tags."""

    def read(self, inputs: Iterable[str | Input]) -> Iterator[Item]:
        """All inputs in order, with unique target ids. A path is named by its place: d000, d001."""
        inputs = list(inputs)
        with closing(Ids()) as ids:
            for number, given in enumerate(inputs):
                one = given if isinstance(given, Input) else Input(given, f"d{number:03d}")
                source = Source(one.path, self.encoding)
                ids.begin(source.name)
                for item in self.items(one, source, merged=len(inputs) > 1):
                    if isinstance(item, Sentence):
                        ids.claim(item)
                    yield item

    def sentences(self, path: str) -> Iterator[Sentence]:
        return (item for item in self.read([path]) if isinstance(item, Sentence))

    def items(
        self, one: Input, source: Source | None = None, merged: bool = False
    ) -> Iterator[Item]:
        """One input, which may be open as `source`, with no check of its ids."""
        source = source or Source(one.path, self.encoding)
        readable = input_formats()
        format = readable.get(self.format or recognise(source, self.text_column))
        if not format or not format.read:
            raise EscError(f"no input format {self.format!r}; choose from {', '.join(readable)}")
        file = os.fsencode(one.file or source.name).decode(errors="backslashreplace")
        last: Sentence | None = None
        options = Options(one.document, self.text_column, self.gold, file if merged else None)
        for item in format.read(source, options):
            if isinstance(item, Sentence):
                item.starts_document |= last is None or item.document != last.document
                if last and not (item.starts_document or item.metadata):
                    item.metadata = last.metadata
                if one.path != "-":
                    item.metadata.setdefault("file", file)
                if not self.trees and isinstance(item.source, XmlSource):
                    item.source = None
                last = item
            yield item

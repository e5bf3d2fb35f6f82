"""The stream of sentences to any output."""

from __future__ import annotations

import gzip
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from esc_cli.document import Item, Markup, Sentence
from esc_cli.formats.conllu import ConlluWriter
from esc_cli.formats.jsonl import JsonlWriter
from esc_cli.formats.keys import KeyWriter
from esc_cli.formats.page import HtmlWriter
from esc_cli.formats.raganato_writer import XmlWriter
from esc_cli.formats.table import TableWriter
from esc_cli.formats.tsv import TsvWriter
from esc_cli.formats.writer import Writer
from esc_cli.io.atomic import replacing

WRITERS: dict[str, type[Writer]] = {
    "xml": XmlWriter,
    "key": KeyWriter,
    "jsonl": JsonlWriter,
    "conllu": ConlluWriter,
    "tsv": TsvWriter,
    "table": TableWriter,
    "html": HtmlWriter,
}

Sink = IO[bytes] | gzip.GzipFile


def render(writer: Writer, items: list[Item]) -> bytes:
    parts = []
    for item in items:
        if isinstance(item, Sentence):
            parts.append(writer.sentence(item))
        elif isinstance(item, Markup):
            parts.append(writer.markup(item))
    return "".join(parts).encode()


@contextmanager
def sink(path: str) -> Iterator[Sink]:
    """Stdout for `-`, or a file that appears whole or not at all, packed if it ends in `.gz`."""
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(Path(path)) as draft, draft.open("wb") as file:
        if path.lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                yield packed
        else:
            yield file

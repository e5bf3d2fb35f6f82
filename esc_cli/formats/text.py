"""Raw text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from esc_cli.document import Item, Sentence
from esc_cli.formats.base import Format, Options
from esc_cli.io.source import Source


def read(source: Source, options: Options) -> Iterator[Item]:
    return split(source.text(), source.name, options.document)


def split(
    pieces: Iterable[str], source: str, document: str, by_line: bool = False
) -> Iterator[Item]:
    """The sentences of one document, numbered within it."""
    from esc_cli.text.sentences import split_sentences

    count = 0
    for item in split_sentences(pieces, source, by_line):
        if isinstance(item, Sentence):
            item.id, item.document = f"{document}.s{count:03d}", document
            item.needs, item.isolated, item.starts_document = "targets", by_line, not count
            count += 1
        yield item


FORMAT = Format("text", (".txt", ".text"), read=read)

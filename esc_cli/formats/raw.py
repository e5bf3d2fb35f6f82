"""Raw text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from esc_cli.document import Item, Sentence
from esc_cli.text.finder import Finder
from esc_cli.text.sentences import split_sentences


def read(
    pieces: Iterable[str], source: str, finder: Finder, document: str, by_line: bool = False
) -> Iterator[Item]:
    """Sentences are numbered within `document`."""
    count = 0
    for item in split_sentences(pieces, source, by_line):
        if isinstance(item, Sentence):
            item.id, item.document = f"{document}.s{count:03d}", document
            finder.fill(item)
            count += 1
        yield item

"""Raw text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from esc_cli.document import Item, Sentence
from esc_cli.errors import InputError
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


def of_record(text: str, name: str, source: str, line: int | None) -> Iterator[Sentence]:
    """The text of a JSON object or a table's row. If it is one sentence, that has the `name`."""
    try:
        sentences = (one for one in split([text + " "], source, name) if isinstance(one, Sentence))
        first, second = next(sentences, None), next(sentences, None)
        if first and second:
            yield from (first, second)
            yield from sentences
            return
    except InputError as error:
        raise InputError(source, line, error.problem) from None
    words, spans, shift = (first.words, first.spans, first.offset) if first else ([], [], 0)
    spans = [(start + (shift or 0), end + (shift or 0)) for start, end in spans or ()]
    yield Sentence(name, words, [], name, text, spans, starts_document=True, needs="targets")


FORMAT = Format("text", (".txt", ".text"), read=read)

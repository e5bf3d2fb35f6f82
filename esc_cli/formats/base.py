"""What a format is made of."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, ClassVar, NamedTuple

from esc_cli.document import Item, Markup, Sentence
from esc_cli.errors import EscError
from esc_cli.io.sink import Sink
from esc_cli.io.source import Source


class Options(NamedTuple):
    """What a reader is told beside its source."""

    document: str = "d000"
    """The id of a document that has none of its own."""
    text_column: str | None = None
    gold: bool = False
    """Labels that a format holds only as answers to check against are read as senses."""
    merged_from: str | None = None
    """Where the input is one of several, its name, which markup that is kept has to record."""


@dataclass
class Writer(ABC):
    """Turns the stream into text, a piece for each item."""

    top_k: int = 1
    """Above 1, targets are written with their ranking."""
    binary: ClassVar[bool] = False
    """The pieces go to a temporary file, from which `finish` makes the output."""

    def begin(self) -> str:
        return ""

    @abstractmethod
    def sentence(self, sentence: Sentence) -> str: ...

    def markup(self, markup: Markup) -> str:
        return ""

    def end(self) -> str:
        return ""

    def finish(self, pieces: IO[bytes], out: Sink) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Format:
    """Each module in the table of formats has one, named `FORMAT`."""

    name: str
    suffixes: tuple[str, ...] = ()
    """A folder job gives its outputs the first."""
    recognises: Callable[[str], object] | None = None
    """Whether an input that starts with this text has the format."""
    read: Callable[[Source, Options], Iterator[Item]] | None = None
    writer: type[Writer] | None = None
    tabular: bool = False
    """It is read by `--text-column`."""
    analysed: bool = False
    """It has a lemma and a tag for every word, which are found where the input has none."""
    shows_analysis: bool = False
    """It has them at least for raw text."""


def cannot_merge(file: str | None, difference: str) -> EscError:
    subject = file or "one of the inputs"
    return EscError(f"{subject} needs {difference}; to keep several files apart, give -o a folder")


def starts_with(pattern: str) -> Callable[[str], object]:
    """A recogniser from a regular expression."""
    return lambda head: re.match(pattern, head)


def render(writer: Writer, items: Iterable[Item]) -> bytes:
    parts = []
    for item in items:
        if isinstance(item, Sentence):
            parts.append(writer.sentence(item))
        elif isinstance(item, Markup):
            parts.append(writer.markup(item))
    return "".join(parts).encode()

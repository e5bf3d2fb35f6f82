"""Raw text with one sentence a line, each read without its neighbours."""

from __future__ import annotations

from collections.abc import Iterator

from esc_cli.document import Item
from esc_cli.formats import text
from esc_cli.formats.base import Format, Options
from esc_cli.io.source import Source


def read(source: Source, options: Options) -> Iterator[Item]:
    return text.split(source.text(), source.name, options.document, by_line=True)


FORMAT = Format("lines", read=read)

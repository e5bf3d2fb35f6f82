"""Answered windows, written in one format."""

from __future__ import annotations

import tempfile

from esc_cli.document import Item
from esc_cli.formats.base import Writer, render
from esc_cli.io.sink import Sink


class Output:
    """`live` is for a pipe or a terminal, where someone may be waiting for each window."""

    def __init__(self, writer: Writer, file: Sink, live: bool = False) -> None:
        self._writer, self._out, self._live = writer, file, live
        self._spool = tempfile.TemporaryFile() if writer.binary else None  # noqa: SIM115
        self._file = self._spool or file
        # It waits for the first window, so that input which fails at once prints nothing.
        self._opening = writer.begin().encode()

    def write(self, window: list[Item]) -> None:
        self._file.write(self._opening + render(self._writer, window))
        self._opening = b""
        if self._live:
            self._file.flush()

    def end(self) -> None:
        self._file.write(self._opening + self._writer.end().encode())
        if self._spool:
            with self._spool as pieces:
                pieces.seek(0)
                self._writer.finish(pieces, self._out)
        self._out.flush()

"""Input as it arrives: a file, a `.gz` file or stdin."""

from __future__ import annotations

import codecs
import gzip
import itertools
import os
import queue
import re
import stat
import sys
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path

from esc_cli.errors import InputError
from esc_cli.limits import MAX_LINE_CHARACTERS

ENCODING_CURE = "save it as UTF-8 or, for a corpus, name its encoding with --encoding"

_CHUNK = 1 << 16
_PATIENCE_SECONDS = 0.2


class Source:
    """Can be read once. Where a pipe falls silent, it gives an empty piece."""

    def __init__(self, path: str | os.PathLike[str], encoding: str = "utf-8") -> None:
        self.path = os.fspath(path)
        self.name = "<stdin>" if self.path == "-" else self.path
        self.encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        self._chunks = self._read()

    @property
    def suffix(self) -> str:
        """The extension before any `.gz`, in lower case."""
        return Path(self.path.lower().removesuffix(".gz")).suffix

    def head(self) -> str:
        """The start of the input, without white space before it, and without consuming it."""
        seen: list[bytes] = []
        text = ""
        for chunk in self._chunks:
            seen.append(chunk)
            text = b"".join(seen).decode(self.encoding, "replace").lstrip()
            if (text and not chunk) or sum(map(len, seen)) >= 4096:
                break
        self._chunks = itertools.chain(seen, self._chunks)
        return text

    def chunks(self) -> Iterator[bytes]:
        return self._chunks

    def text(self) -> Iterator[str]:
        """Decoded pieces, with line ends as they are."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        line = 1
        try:
            for chunk in self._chunks:
                piece = decoder.decode(chunk)
                if "\0" in piece:
                    line += piece.count("\n", 0, piece.index("\0"))
                    raise UnicodeError
                line += piece.count("\n")
                if piece or not chunk:
                    yield piece
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].count(b"\n")
            name = self.encoding.removesuffix("-sig").upper()
            problem = f"this is not {name} text; {ENCODING_CURE}"
            raise InputError(self.name, line, problem) from None

    def lines(self) -> Iterator[tuple[int, str | None]]:
        """Numbered lines without their ends, and None where a pipe falls silent."""
        rest, number, after_return = "", 0, False
        for piece in self.text():
            if not piece:
                yield number, None
                continue
            first, *others = re.split(r"\r\n?|\n", piece.removeprefix("\n" * after_return))
            after_return = piece.endswith("\r")
            *whole, rest = [rest + first, *others]
            for line in whole:
                number += 1
                yield number, line
            if len(rest) > MAX_LINE_CHARACTERS:
                problem = f"a line has more than {MAX_LINE_CHARACTERS:,} characters"
                raise InputError(self.name, number + 1, problem)
        if rest:
            yield number + 1, rest

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """The numbered lines that are not blank."""
        return ((number, line) for number, line in self.lines() if line and line.strip())

    def _read(self) -> Iterator[bytes]:
        try:
            if self.path == "-":
                yield from _read_descriptor(sys.stdin.fileno())
            elif self.path.lower().endswith(".gz"):
                with gzip.open(self.path) as packed:
                    yield from iter(lambda: packed.read(_CHUNK), b"")
            else:
                with open(self.path, "rb") as file:
                    yield from _read_descriptor(file.fileno())
        except (OSError, EOFError, zlib.error) as error:
            problem = getattr(error, "strerror", None) or str(error)
            raise InputError(self.name, None, problem) from None


def _read_descriptor(descriptor: int) -> Iterator[bytes]:
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        yield from iter(lambda: os.read(descriptor, _CHUNK), b"")
        return
    arrived: queue.Queue[bytes | OSError] = queue.Queue(maxsize=16)

    def pump() -> None:
        try:
            while chunk := os.read(descriptor, _CHUNK):
                arrived.put(chunk)
            arrived.put(b"")
        except OSError as error:
            arrived.put(error)

    threading.Thread(target=pump, daemon=True).start()
    while True:
        try:
            chunk = arrived.get(timeout=_PATIENCE_SECONDS)
        except queue.Empty:
            yield b""
            chunk = arrived.get()
        if isinstance(chunk, OSError):
            raise chunk
        if not chunk:
            return
        yield chunk

"""Input as it arrives: a file, a packed file or stdin."""

from __future__ import annotations

import codecs
import itertools
import os
import queue
import re
import stat
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from esc_cli.errors import EscError, InputError
from esc_cli.io import packing
from esc_cli.limits import MAX_LINE_CHARACTERS

_CHUNK = 1 << 16
_PATIENCE_SECONDS = 0.2

# A byte order mark declares the encoding. UTF-32's begins with UTF-16's.
_MARKS = {
    (codecs.BOM_UTF8,): "utf-8-sig",
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}
_NOT_FOR_FILES = ("idna", "punycode", "undefined", "unicode-escape", "raw-unicode-escape")
_NOT_TEXT = {
    rb"%PDF-\d": "a PDF; extract its text first, as with pdftotext",
    rb"PK\x03\x04": "a ZIP archive, as DOCX, XLSX and ODT are; save it as text or CSV, or unzip it",
    rb"\xd0\xcf\x11\xe0": "a Word or Excel file (DOC, XLS); save it as text or CSV",
    rb"\x1f\x8b": "packed with gzip; unpack it with zcat, or give a file that ends in .gz",
    rb"\xfd7zXZ": "packed with xz; unpack it with xzcat, or give a file that ends in .xz",
    rb"BZh\d1AY&SY": "packed with bzip2; unpack it with bzcat, or give a file that ends in .bz2",
    rb"\x28\xb5\x2f\xfd": "packed with Zstandard; unpack it with zstdcat",
    rb"(?s:.{257})ustar(\x00|  \x00)": "a tar archive; unpack it, and give its folder",
    rb"\x89PNG|\xff\xd8\xff": "an image",
}


def file_encoding(name: str) -> str:
    """Python's own name for an encoding in which files are saved."""
    try:
        if (found := codecs.lookup(name).name) not in _NOT_FOR_FILES:
            "a".encode(found)
            return found
    except (LookupError, ValueError):
        pass
    raise EscError(f"no encoding of text files is called {name}")


class Source:
    """Can be read once. Where a pipe falls silent, it gives an empty piece.

    `option` is how the user names this file's encoding.
    """

    def __init__(
        self, path: str | os.PathLike[str], encoding: str = "utf-8", option: str = "--encoding"
    ) -> None:
        self.path = os.fspath(path)
        self.name = (
            "<stdin>" if self.path == "-" else os.fsencode(path).decode(errors="backslashreplace")
        )
        self.encoding, self._option = file_encoding(encoding), option
        self._chunks = self._checked(self._read())

    @property
    def suffix(self) -> str:
        """The extension before that of any packing, in lower case."""
        return Path(packing.unpacked(self.path.lower())).suffix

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
        first = next(self._chunks, None)  # It may have a byte order mark.
        decoder = codecs.getincrementaldecoder(self.encoding)()
        line = 1
        try:
            for chunk in itertools.chain([first] if first else [], self._chunks):
                piece = decoder.decode(chunk)
                if "\0" in piece:
                    line += piece.count("\n", 0, piece.index("\0"))
                    cure = f"for UTF-16 without a byte order mark, give {self._option} utf-16-le"
                    raise self._not_text(line, f", as it has a NUL character; {cure}")
                line += piece.count("\n")
                if piece or not chunk:
                    yield piece
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].count(b"\n")
            usual = "cp1252" if self.encoding.startswith("utf-8") else "utf-8"
            cure = f"name its encoding, as with {self._option} {usual}"
            raise self._not_text(line, f"; {cure}") from None

    def _not_text(self, line: int, more: str) -> InputError:
        name = self.encoding.removesuffix("-sig").upper()
        return InputError(self.name, line, f"this is not {name} text{more}")

    def lines(self) -> Iterator[tuple[int, str | None]]:
        """Numbered lines without their ends, and None where a pipe falls silent."""
        rest, number, after_return = "", 0, False
        for piece in self.text():
            if not piece:
                yield number, None
                continue
            text = piece.removeprefix("\n" * after_return)
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            first, *others = text.split("\n")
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

    def _checked(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """The first bytes tell a file that is no text, and may tell the encoding."""
        first = next(filter(None, chunks), b"")
        for signature, kind in _NOT_TEXT.items():
            if re.match(signature, first):
                raise InputError(self.name, None, f"this is {kind}")
        marked = (encoding for marks, encoding in _MARKS.items() if first.startswith(marks))
        self.encoding = next(marked, self.encoding)
        if first:
            yield first
            yield from chunks

    def _read(self) -> Iterator[bytes]:
        try:
            if self.path == "-":
                if sys.stdin is None:
                    raise OSError("it is closed")
                yield from _read_descriptor(sys.stdin.fileno())
            elif packer := packing.PACKERS.get(packing.packing(self.path)):
                with open(self.path, "rb") as file, packer(file, "rb") as packed:
                    yield from iter(lambda: packed.read(_CHUNK), b"")
            else:
                with open(self.path, "rb") as file:
                    yield from _read_descriptor(file.fileno())
        except packing.ERRORS as error:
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

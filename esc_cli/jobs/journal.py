"""The answers that a file has had so far, kept on the disk for a run that resumes or joins them."""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Generator
from pathlib import Path

from esc_cli.io.atomic import naming, synchronise
from esc_cli.io.sink import NamedFile

_HEADER = struct.Struct("<II")


class Journal:
    """A record for each window: its length, its checksum and its compressed answers.

    A kill or a power cut can spoil only the end, which the checksums show.
    """

    def __init__(self, path: Path) -> None:
        self._open, self._closed = (path.with_name(path.name + end) for end in (".part", ".done"))
        self._size, self._unwritten = 0, b""

    @property
    def complete(self) -> bool:
        return self._closed.exists()

    def read(self) -> Generator[bytes]:
        """The sound records. Read them all before the first `append`."""
        path = self._closed if self.complete else self._open
        if not path.exists():
            return
        with path.open("rb") as file:
            left = path.stat().st_size
            while len(header := file.read(_HEADER.size)) == _HEADER.size:
                length, checksum = _HEADER.unpack(header)
                if not 0 < length <= left or zlib.crc32(packed := file.read(length)) != checksum:
                    return
                self._size = file.tell()
                yield zlib.decompress(packed)

    def append(self, answers: bytes) -> None:
        """The first record waits for a second, so that a tiny file needs no journal."""
        first, packed = not (self._size or self._unwritten), zlib.compress(answers, 1)
        self._unwritten += _HEADER.pack(len(packed), zlib.crc32(packed)) + packed
        if not first:
            self._write()

    def _write(self) -> None:
        self._open.parent.mkdir(exist_ok=True)
        with io.BufferedWriter(NamedFile(self._open, "a", str(self._open))) as file:
            file.truncate(self._size)
            self._size += file.write(self._unwritten)
        self._unwritten = b""

    def close(self) -> None:
        """Mark it as complete."""
        self._write()
        with naming(self._open):
            synchronise(self._open)
            self._open.replace(self._closed)

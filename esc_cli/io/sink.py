"""Where output goes: stdout, a device or pipe, or a file."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from esc_cli.io.atomic import descriptor_of, naming, replacing
from esc_cli.io.packing import PACKERS, packing

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

Sink = IO[bytes]


class NamedFile(io.FileIO):
    """A file to write, whose errors, such as a full disk, have the name that the user knows."""

    def __init__(self, file: Path | int, mode: str, shown: str) -> None:
        with naming(shown):
            super().__init__(file, mode, closefd=not isinstance(file, int))
        self._shown = shown

    def write(self, data: ReadableBuffer, /) -> int:
        with naming(self._shown):
            return super().write(data)


@contextmanager
def sink(path: str) -> Iterator[Sink]:
    """Stdout for `-`, or a file that appears whole or not at all, packed if its name says so.

    A name such as /dev/stdout stands for that open stream, so `>> log` goes on appending.
    """
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif (descriptor := descriptor_of(path)) is not None:
        with writing(descriptor, path) as file:
            yield file
    else:
        with replacing(Path(path)) as draft, writing(draft, path) as file:
            yield file


@contextmanager
def writing(place: Path | int, name: str) -> Iterator[Sink]:
    """Write to `place` what will be the file `name`."""
    with ExitStack() as stack:
        file: Sink = stack.enter_context(io.BufferedWriter(NamedFile(place, "w", name)))
        if packer := PACKERS.get(packing(name)):
            file = cast(Sink, stack.enter_context(packer(file, "wb")))
        try:
            yield file
        except BaseException:
            with suppress(OSError):  # A failure to flush must not hide the first one.
                stack.close()
            raise


def is_stream(path: str) -> bool:
    """Whether someone may be reading this output as it is written."""
    if path == "-" or descriptor_of(path) is not None:
        return True
    return os.path.exists(path) and not os.path.isfile(path)

"""What a job can show that it wrote. It replaces nothing else."""

from __future__ import annotations

import collections
import errno
import hashlib
import os
import stat
from pathlib import Path
from typing import Any

import msgspec

from esc_cli.errors import InputError
from esc_cli.io.atomic import naming, replacing
from esc_cli.io.source import Source


class Origin(msgspec.Struct, frozen=True):
    """All that a file's output depends on."""

    content: str = ""
    settings: str = ""
    """A digest of all but the encoding."""
    encoding: str = "utf-8"


class Record(msgspec.Struct):
    """An earlier esc's record reads as an empty one, which shows nothing."""

    origin: Origin = Origin()
    paths: list[str] = []
    """The input's, from the root and from the output folder: either may be moved."""
    output: str = ""
    """A digest of what was written."""

    def is_current(self, origin: Origin, source: str) -> bool:
        """A run that names an encoding for the files that failed leaves the others as they are."""
        if (self.origin.content, self.origin.settings) != (origin.content, origin.settings):
            return False
        if self.origin.encoding in (origin.encoding, "utf-8"):
            return True
        try:
            collections.deque(Source(source, origin.encoding).text(), maxlen=0)
        except InputError:
            return True
        return False

    def objection(self, output: Path, paths: list[str]) -> str | None:
        """Why `output`, which exists, may not be replaced with one from the input at `paths`."""
        if not self.output:
            return "exists and was not written by this job"
        if set(paths).isdisjoint(self.paths):
            return f"was written from another input, {self.paths[0]}"
        if output.is_symlink() or not output.is_file() or digest(output) != self.output:
            return "has been changed since this job wrote it"
        return None


def digest(path: Path) -> str:
    with naming(path):
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
            raise OSError(errno.ESPIPE, "a folder job cannot read a pipe twice; give -o a file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def paths_of(source: str, folder: Path) -> list[str]:
    paths = [real := os.path.realpath(source)]
    if Path(real).drive == (folder := Path(os.path.realpath(folder))).drive:
        paths.append(os.path.relpath(real, folder))
    return [os.fsencode(path).decode(errors="backslashreplace") for path in paths]


def read_json(path: Path, kind: Any) -> Any:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except ValueError as error:
        raise InputError(str(path), None, str(error)) from None


def write_json(path: Path, value: object) -> None:
    with replacing(path) as draft, naming(path):
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")

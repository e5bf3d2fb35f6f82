"""Files and folders that appear whole or not at all, and never in place of an input."""

from __future__ import annotations

import errno
import glob
import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from esc_cli.errors import EscError

_LONGEST_CHAIN = 40


def _draft_prefix(path: Path) -> str:
    """Short enough for any name that can itself be written."""
    return f".{path.name[:48]}."


def _beside(path: Path) -> Path:
    return path.with_name(f"{_draft_prefix(path)}{secrets.token_hex(4)}.tmp")


def remove_drafts(path: Path) -> None:
    """Delete what a killed process left of its attempts to write `path`."""
    for draft in path.parent.glob(f"{glob.escape(_draft_prefix(path))}*.tmp"):
        draft.unlink()


@contextmanager
def naming(name: str | Path) -> Iterator[None]:
    """The system's errors in the block are about this file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(name)) from None


def synchronise(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write, which becomes `path` if the block succeeds."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):  # A device or a pipe, such as /dev/null.
        yield path
        return
    if mode is not None and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    real = Path(os.path.realpath(path))
    draft = _beside(real)
    try:
        with naming(path):
            draft.touch(exist_ok=False)
            if mode is not None:
                shutil.copymode(real, draft)
        yield draft
        with naming(path):
            synchronise(draft)
            draft.replace(real)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill, which replaces `path` if the block succeeds."""
    path = Path(os.path.realpath(path))
    draft, old = _beside(path), _beside(path)
    draft.mkdir(parents=True)
    try:
        yield draft
        if path.exists():
            path.rename(old)
        draft.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def descriptor_of(name: str) -> int | None:
    """The open stream behind a name such as /dev/stdout or /dev/fd/3, or a link to one."""
    for _ in range(_LONGEST_CHAIN):
        folder, last = os.path.split(name)
        folder = os.path.realpath(folder)
        if last.isdecimal() and re.fullmatch(
            rf"/dev/fd|/proc/{os.getpid()}(/task/\d+)?/fd", folder
        ):
            return int(last)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def refuse_overwriting(inputs: Iterable[str], outputs: Sequence[str]) -> None:
    """No output may be an input, under whatever name, nor another output."""
    kept = [name for name in outputs if name != os.devnull]
    if len(set(map(_place, kept))) < len(kept):
        raise EscError("two outputs would go to the same place")
    read = {_identity(name, 0) for name in inputs} - {None}
    for name in outputs:
        if _identity(name, 1) in read:
            name = "stdout" if name == "-" else name
            raise EscError(f"{name} is also an input, which would be lost; choose another output")


def _place(output: str) -> object:
    descriptor = 1 if output == "-" else descriptor_of(output)
    return _identity(output, 1) or descriptor or os.path.realpath(output)


def _identity(name: str, descriptor: int) -> tuple[int, int] | None:
    place = descriptor if name == "-" else name
    with suppress(OSError):
        if os.path.isfile(place):
            status = os.stat(place)
            return status.st_dev, status.st_ino
    return None

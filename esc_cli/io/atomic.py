"""Files and folders that appear whole or not at all, and never in place of an input."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from esc_cli.errors import EscError


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")


def remove_drafts(path: Path) -> None:
    """Delete what a killed process left of its attempts to write `path`."""
    for draft in path.parent.glob(f".{path.name}.*.tmp"):
        draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write, which becomes `path` if the block succeeds."""
    if path.exists() and not path.is_file():  # A device or a pipe, such as /dev/null.
        yield path
        return
    path = path.resolve()
    draft = _beside(path)
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill, which replaces `path` if the block succeeds."""
    path = path.resolve()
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


def refuse_overwriting(inputs: Iterable[str], outputs: Sequence[str]) -> None:
    """No output may be an input, under whatever name, nor another output."""
    places = [name if name == "-" else Path(name).resolve() for name in outputs]
    if len(set(places)) < len(places):
        raise EscError("two outputs would go to the same place")
    read = {_identity(name, 0) for name in inputs} - {None}
    for name in outputs:
        if _identity(name, 1) in read:
            raise EscError(f"{name} is also an input, which would be lost; choose another output")


def _identity(name: str, descriptor: int) -> tuple[int, int] | None:
    place = descriptor if name == "-" else name
    with suppress(OSError):
        if os.path.isfile(place):
            status = os.stat(place)
            return status.st_dev, status.st_ino
    return None

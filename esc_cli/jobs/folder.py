"""An output folder, in which a killed run goes on where it stopped."""

from __future__ import annotations

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from esc_cli import __version__
from esc_cli.document import Item, Pause
from esc_cli.errors import EscError, InputError
from esc_cli.formats.base import render
from esc_cli.io.atomic import replacing
from esc_cli.io.sink import sink
from esc_cli.jobs.plan import Work
from esc_cli.jobs.spec import Spec
from esc_cli.jobs.tally import Tally

MANIFEST = "esc-manifest.json"
_STATE = ".esc"
_SPEED_ONLY = ("device", "threads", "batch_tokens")


class _Mark(msgspec.Struct):
    """How far a file has come. It is written only after what it counts is on the disk."""

    source: str
    """A digest of the input, whose change starts the file again."""
    items: int = 0
    size: int = 0
    done: bool = False


class Folder:
    """Many processes may work in one folder, under the same settings."""

    def __init__(self, path: Path, spec: Spec) -> None:
        self.path, self.spec = path, spec
        self.annotator = spec.annotator()
        self._reader = spec.reader()
        (path / _STATE).mkdir(parents=True, exist_ok=True)
        with FileLock(path / _STATE / "manifest.lock"):
            self._agree(self._manifest())

    def _manifest(self) -> dict[str, Any]:
        annotator = self.annotator
        settings = {
            key: value for key, value in asdict(self.spec).items() if key not in _SPEED_ONLY
        }
        settings |= {
            "esc": __version__,
            "model": f"{annotator.model.settings.card.name} {annotator.model.signature()}",
            "inventory": annotator.inventory.signature,
            "mode": annotator.engine.decider.mode,
            "device": "cuda" if annotator.engine.on_gpu else "cpu",
        }
        plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(settings))
        return plain

    def _agree(self, ours: dict[str, Any]) -> None:
        path = self.path / MANIFEST
        if not path.exists():
            _write_json(path, ours)
            return
        theirs = _read_json(path, dict[str, Any])
        for key, value in ours.items():
            if theirs.get(key) != value:
                raise EscError(
                    f"{self.path} was begun with {key} {theirs.get(key)}, not {value}; "
                    "use the same settings, or another folder"
                )

    def annotate(self, work: Work, tally: Tally, wait: float = 0) -> bool:
        """Finish one file; False if it was finished before. It may `wait` for another process."""
        state = self.path / _STATE / hashlib.sha256(os.fsencode(work.name)).hexdigest()[:24]
        try:
            with FileLock(state.with_suffix(".lock"), timeout=wait):
                return self._finish(
                    work, state.with_suffix(".json"), state.with_suffix(".part"), tally
                )
        except Timeout:
            raise InputError(str(work.source), None, "another run is working on it") from None

    def _finish(self, work: Work, record: Path, part: Path, tally: Tally) -> bool:
        output, digest = self.path / work.name, _digest(work.source)
        if output.exists() and not record.exists():
            raise InputError(
                str(work.source), None, f"{output} exists and was not written by this job"
            )
        mark = _read_json(record, _Mark) if record.exists() else _Mark(digest)
        if mark.source == digest and mark.done and output.exists():
            return False
        if (
            mark.source != digest
            or mark.done
            or not part.exists()
            or part.stat().st_size < mark.size
        ):
            mark = _Mark(digest)
        _write_json(record, mark)
        self._continue(work, mark, record, part, tally)
        output.parent.mkdir(parents=True, exist_ok=True)
        # The copy is made among the state files, where one left by a kill is in nobody's way.
        whole = part.with_suffix(output.suffix) if output.suffix == ".gz" else part
        if whole != part:
            with part.open("rb") as plain, sink(str(whole)) as packed:
                shutil.copyfileobj(plain, packed)
        whole.replace(output)
        mark.done = True
        _write_json(record, mark)
        part.unlink(missing_ok=True)
        return True

    def _continue(self, work: Work, mark: _Mark, record: Path, part: Path, tally: Tally) -> None:
        writer = self.spec.writer()
        items = (
            item for item in self._reader.read([str(work.source)]) if not isinstance(item, Pause)
        )
        opening = writer.begin().encode()
        # What is done is read again but not annotated: that brings the writer to where it was.
        for window in _hundreds(itertools.islice(items, mark.items)):
            render(writer, window)
        with part.open("ab") as file:
            file.truncate(mark.size)
            file.seek(mark.size)
            file.write(b"" if mark.size else opening)
            for window in self.annotator.windows(items):
                file.write(render(writer, window))
                file.flush()
                os.fsync(file.fileno())
                mark.items, mark.size = mark.items + len(window), file.tell()
                _write_json(record, mark)
                tally.count(window)
            file.write(writer.end().encode())
            file.flush()
            os.fsync(file.fileno())


def _hundreds(items: Iterator[Item]) -> Iterator[list[Item]]:
    return iter(lambda: list(itertools.islice(items, 100)), [])


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(str(path), None, error.strerror or str(error)) from None


def _read_json(path: Path, kind: Any) -> Any:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except ValueError as error:
        raise InputError(str(path), None, str(error)) from None


def _write_json(path: Path, value: object) -> None:
    with replacing(path) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")

"""An output folder, in which a killed run goes on where it stopped."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from esc_cli import __version__
from esc_cli.errors import EscError
from esc_cli.jobs.plan import MANIFEST, Work
from esc_cli.jobs.records import read_json, write_json
from esc_cli.jobs.spec import Spec
from esc_cli.jobs.tally import Outcome, Tally
from esc_cli.jobs.task import STATE, Task
from esc_cli.pipeline.pool import Pool, Window

_LAYOUT = 3
"""Of the state files, and of the windows that their journals count."""
_READING = ("encoding", "input_format", "text_column")
"""A file that failed may need others, so they are recorded with each file, not for the job."""
_NO_EFFECT = ("threads", "width", "batch_tokens", "add_senses", "inventory_encoding")
"""On the output, beyond what the inventory's signature shows."""


class Folder:
    """Many processes may work in one folder, under the same settings."""

    def __init__(self, path: Path, spec: Spec, pool: Pool) -> None:
        self.path, self.spec, self.pool = path, spec, pool
        self.corrections = spec.read_corrections(pool.annotator)
        manifest = self._manifest()
        reading = [getattr(spec, name, None) for name in _READING if name != "encoding"]
        self._settings = hashlib.sha256(msgspec.json.encode([manifest, reading])).hexdigest()[:16]
        (path / STATE).mkdir(parents=True, exist_ok=True)
        with FileLock(path / STATE / "manifest.lock"):
            self._agree(manifest)

    def _manifest(self) -> dict[str, Any]:
        annotator, left_out = self.pool.annotator, _READING + _NO_EFFECT
        settings = {key: value for key, value in asdict(self.spec).items() if key not in left_out}
        settings |= {
            "esc": __version__,
            "layout": _LAYOUT,
            "model": f"{annotator.model.settings.card.name} {annotator.model.signature()}",
            "inventory": annotator.inventory.signature,
            "corrections": self.corrections and self.corrections.signature,
            "mode": annotator.engine.decider.mode,
            "device": "cuda" if annotator.engine.on_gpu else "cpu",
        }
        plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(settings))
        return plain

    def _agree(self, ours: dict[str, Any]) -> None:
        path = self.path / MANIFEST
        if not path.exists():
            write_json(path, ours)
            return
        theirs = read_json(path, dict[str, Any])
        if theirs.get("layout") != _LAYOUT:
            raise EscError(
                f"{self.path} was begun with another version of esc; its files stay as they are, "
                "so use another folder"
            )
        for key, value in ours.items():
            if theirs.get(key) != value:
                raise EscError(
                    f"{self.path} was begun with {key} {theirs.get(key)}, not {value}; "
                    "use the same settings, or another folder"
                )

    def annotate(self, works: Iterable[Work], tally: Tally, wait: float = 2) -> Generator[Outcome]:
        """The next files are begun while one is still being answered, so small ones fill the pool.

        It may `wait` so many seconds for a file that another process holds.
        """
        tasks: deque[Task] = deque()

        def stream() -> Iterator[Window | None]:
            for work in works:
                tasks.append(
                    Task(
                        work,
                        self.path,
                        self.spec,
                        self._settings,
                        self.pool,
                        wait,
                        self.corrections,
                    )
                )
                yield from tasks[-1].windows()
                yield None

        try:
            for window in self.pool.answer(stream()):
                if window is None:
                    outcome = tasks[0].finish()
                    tasks.popleft().close()
                    yield outcome
                else:
                    tasks[0].take(window, tally)
        finally:
            for task in tasks:
                task.close()

"""What frozen networks compute, kept on disk so that no stage or rerun computes it twice."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from esc_cli.engine.batching import Encoder, Floats, Outputs, Tokens
from esc_cli.engine.question import Question, Ragged, Scorer

T = TypeVar("T")

_AT_ONCE = 256
"""Inputs that are computed together, and so the most that a kill can cost."""


class ArrayCache:
    """Matrices in half precision, by key. Several processes may share the file."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=600, isolation_level=None)
        self._db.executescript(
            "PRAGMA page_size = 65536; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS arrays (key BLOB PRIMARY KEY, rows INTEGER, data BLOB)"
        )

    def each(
        self,
        items: Sequence[T],
        key: Callable[[T], Iterable[object]],
        compute: Callable[[list[T]], list[Floats]],
    ) -> Iterator[Floats]:
        """Each item's matrix. A new one is rounded too, so a resumed run sees the same values."""
        for start in range(0, len(items), _AT_ONCE):
            part = [(digest(key(item)), item) for item in items[start : start + _AT_ONCE]]
            found = {name: one for name, _ in part if (one := self._get(name)) is not None}
            missing = {name: item for name, item in part if name not in found}
            matrices = compute(list(missing.values())) if missing else []
            for name, matrix in zip(missing, matrices, strict=True):
                found[name] = matrix.astype(np.float16)
                values = name, len(matrix), found[name].tobytes()
                self._db.execute("INSERT OR IGNORE INTO arrays VALUES (?, ?, ?)", values)
            yield from (found[name] for name, _ in part)

    def _get(self, key: bytes) -> Floats | None:
        row = self._db.execute("SELECT rows, data FROM arrays WHERE key = ?", (key,)).fetchone()
        return None if row is None else np.frombuffer(row[1], np.float16).reshape(row[0], -1)


def digest(parts: Iterable[object]) -> bytes:
    return hashlib.blake2b(repr(list(parts)).encode(), digest_size=16).digest()


@dataclass
class CachedStates:
    """An `Encoder` that keeps every token's state, so that other spans cost nothing more."""

    runner: Encoder
    cache: ArrayCache

    def __call__(self, inputs: Sequence[Tokens]) -> Outputs:
        every = self.cache.each(inputs, lambda one: (one.ids, one.second), self._states)
        means = [
            states[first:stop].astype(np.float32).sum(0) / (stop - first)
            for tokens, states in zip(inputs, every, strict=True)
            for first, stop in tokens.spans
        ]
        return {"means": np.stack(means)}

    def _states(self, inputs: list[Tokens]) -> list[Floats]:
        split = [one._replace(spans=[(n, n + 1) for n in range(len(one.ids))]) for one in inputs]
        return np.split(
            self.runner(split)["means"], Ragged(len(one.ids) for one in inputs).starts[1:]
        )


@dataclass
class CachedLogits:
    """A `Scorer` that keeps its answers."""

    scorer: Scorer
    cache: ArrayCache

    def __call__(self, questions: Sequence[Question]) -> Floats:
        def key(one: Question) -> Iterable[object]:
            senses = ((sense.id, sense.fingerprint) for sense in one.senses)
            return one.words, one.first, one.stop, *senses

        return np.concatenate(list(self.cache.each(questions, key, self._logits)))[:, 0]

    def _logits(self, questions: list[Question]) -> list[Floats]:
        return np.split(self.scorer(questions)[:, None], Ragged.of(questions).starts[1:])

"""Where output goes: stdout, or a file."""

from __future__ import annotations

import gzip
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from esc_cli.io.atomic import replacing

Sink = IO[bytes] | gzip.GzipFile


@contextmanager
def sink(path: str) -> Iterator[Sink]:
    """Stdout for `-`, or a file that appears whole or not at all, packed if it ends in `.gz`."""
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(Path(path)) as draft, draft.open("wb") as file:
        if path.lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                yield packed
        else:
            yield file

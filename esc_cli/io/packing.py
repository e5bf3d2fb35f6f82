"""Packed files, which are known by their names."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from typing import IO

ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)

PACKERS: dict[str, Callable[[IO[bytes], str], io.BufferedIOBase]] = {
    # With no name and no time in its header, the same text always packs to the same bytes.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    ".xz": lzma.LZMAFile,
    ".bz2": bz2.BZ2File,  # type: ignore[dict-item]
}


def packing(name: str) -> str:
    """The extension by which a file is packed, in lower case, or nothing."""
    return next((suffix for suffix in PACKERS if name.lower().endswith(suffix)), "")


def unpacked(name: str) -> str:
    """The name without that extension."""
    return name[: len(name) - len(packing(name))]

"""Which input goes to which file of an output folder, and which shard does what."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from esc_cli.errors import EscError, InputError
from esc_cli.formats import formats, input_formats
from esc_cli.formats.reading import Input
from esc_cli.io.packing import packing, unpacked

MANIFEST = "esc-manifest.json"

_SMALLEST_SHARE = 8_000
"""In bytes of input."""


class Work(NamedTuple):
    """A file, or one of the equal shares of its windows."""

    source: Input
    name: str
    """The output's path within the folder."""
    share: int = 0
    shares: int = 1


def corpus_files(
    inputs: Sequence[str],
    output: Path | None = None,
    passed_over: Callable[[Path], object] = lambda _: None,
    tables: bool = False,
) -> Iterator[tuple[Path, Path]]:
    """Each file, and its path within the folder that was named, if one was.

    A broken link or an unreadable folder counts as a file, so that reading it reports it.
    A table beside other files is mostly about them, so it counts only if `tables` are asked for.
    """
    suffixes = tuple(suffix for one in input_formats().values() for suffix in one.suffixes)
    tabular = tuple(end for one in formats().values() if one.tabular for end in one.suffixes)
    for given in map(Path, inputs):
        if str(given) == "-" or not os.path.isdir(given):
            yield given, Path(given.name)
            continue
        inside = []
        for path in sorted(_below(given, output)):
            name = unpacked(path.name.lower())
            if name == MANIFEST or name.endswith(formats()["key"].suffixes):
                continue
            if name.endswith(suffixes) or not os.path.isfile(path):
                inside.append(path)
            else:
                passed_over(path)
        texts = [path for path in inside if not unpacked(path.name.lower()).endswith(tabular)]
        if texts and not tables:
            for path in sorted(set(inside) - set(texts)):
                passed_over(path)
            inside = texts
        if not inside:
            raise InputError(str(given), None, f"no file here ends in {', '.join(suffixes)}")
        yield from ((path, path.relative_to(given)) for path in inside)


def _below(top: Path, output: Path | None) -> Iterator[Path]:
    """Links to folders are followed, each folder once and by its own name if it has one here."""
    seen = {os.path.realpath(output)} - {os.path.realpath(top)} if output else set()
    folders, linked = [top], list[Path]()
    while folders or linked:
        folder = folders.pop() if folders else linked.pop(0)
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        except OSError:
            yield folder
            continue
        for path in paths:
            if os.path.isdir(path):
                above = Path(os.path.realpath(top)).is_relative_to(os.path.realpath(path))
                if not above:
                    (linked if path.is_symlink() else folders).append(path)
            elif os.path.isfile(path) or not os.path.exists(path):
                yield path


def shown_path(path: Path, relative: Path, inputs: Sequence[str]) -> str:
    """The `file` of an input's metadata. A folder that is the only input tells nothing apart."""
    return (relative if len(inputs) == 1 and os.path.isdir(inputs[0]) else path).as_posix()


def plan(
    inputs: Sequence[str],
    output: Path,
    format: str,
    passed_over: Callable[[Path], object],
    tables: bool = False,
) -> list[Work]:
    """An output takes its input's name with the format's extension, and is packed if that was.

    Text without ids takes them from that name, so they stay as they are when files are added.
    """
    works: dict[str, Work] = {}
    documents: set[str] = set()
    for path, relative in corpus_files(inputs, output, passed_over, tables):
        stem = os.path.splitext(unpacked(relative.as_posix()))[0]
        name = stem + formats()[format].suffixes[0] + packing(relative.name)
        if name in works:
            if (first := works[name].source.path) != str(path):
                raise EscError(f"{first} and {path} would both be written to {name}")
            continue
        document = re.sub(r"[^\w.-]", "_", stem.replace("/", "."))
        while document in documents:
            document += "_"
        documents.add(document)
        works[name] = Work(Input(str(path), document, shown_path(path, relative, inputs)), name)
    return [works[name] for name in sorted(works)]


def divided(works: Sequence[Work], processes: int) -> list[Work]:
    """A file that is too much for one of so many processes becomes several shares."""
    sizes = [_size(work.source.path) for work in works]
    fair = max(sum(sizes) / processes, 1)
    counts = (max(1, min(math.ceil(size / fair - 0.2), size // _SMALLEST_SHARE)) for size in sizes)
    return [
        work._replace(share=share, shares=shares)
        for work, shares in zip(works, counts, strict=True)
        for share in range(shares)
    ]


def _size(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0

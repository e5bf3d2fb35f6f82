"""Which input goes to which file of an output folder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from esc_cli.errors import EscError, InputError
from esc_cli.formats import formats, input_formats

_CORPUS_SUFFIXES = tuple(suffix for one in input_formats().values() for suffix in one.suffixes)
_KEY_FILE = ".key.txt"


class Work(NamedTuple):
    source: Path
    name: str
    """The output's path within the folder."""


def corpus_files(inputs: Sequence[str], output: Path | None = None) -> Iterator[tuple[Path, Path]]:
    """Each file, and its path within the folder that was named, if one was."""
    for given in map(Path, inputs):
        if not given.is_dir():
            yield given, Path(given.name)
            continue
        ours = output.resolve() if output and output.resolve() != given.resolve() else None
        inside = [
            path
            for path in sorted(given.rglob("*"))
            if path.is_file() and _is_corpus(path.relative_to(given))
            if not (
                ours
                and ours.is_relative_to(given.resolve())
                and path.resolve().is_relative_to(ours)
            )
        ]
        if not inside:
            raise InputError(
                str(given), None, f"no file here ends in {', '.join(_CORPUS_SUFFIXES)}"
            )
        yield from ((path, path.relative_to(given)) for path in inside)


def _is_corpus(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    hidden = any(part.startswith(".") for part in path.parts)
    return name.endswith(_CORPUS_SUFFIXES) and not name.endswith(_KEY_FILE) and not hidden


def plan(inputs: Sequence[str], output: Path, format: str) -> list[Work]:
    """An output takes its input's name with the format's extension, and is packed if that was."""
    sources: dict[str, Path] = {}
    for source, relative in corpus_files(inputs, output):
        packed = relative.suffix.lower() == ".gz"
        stem = (relative.with_suffix("") if packed else relative).with_suffix("")
        name = stem.as_posix() + formats()[format].suffixes[0] + ".gz" * packed
        if sources.setdefault(name, source) != source:
            raise EscError(f"{sources[name]} and {source} would both be written to {name}")
    return [Work(sources[name], name) for name in sorted(sources)]

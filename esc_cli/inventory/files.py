"""Dictionary files, each recognised from its content."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from esc_cli.errors import InputError
from esc_cli.inventory import tables
from esc_cli.inventory.dictionary import Dictionary
from esc_cli.io.json_objects import holds_objects
from esc_cli.io.source import Source


def dictionaries(paths: Iterable[str | os.PathLike[str]], encoding: str) -> Iterator[Dictionary]:
    """All WN-LMF files make one dictionary, in the first one's place, since they may extend
    each other."""
    sources = [Source(path, encoding, option="--inventory-encoding") for path in paths]
    lmf = [source for source in sources if source.head().startswith("<")]
    for source in sources:
        if source in lmf[1:]:
            continue
        dictionary = _wordnets(lmf) if source in lmf else _table(source)
        if not dictionary.records:
            raise InputError(source.name, None, "the dictionary has no senses")
        yield dictionary


def _wordnets(sources: list[Source]) -> Dictionary:
    from esc_cli.inventory.lmf import Lexicons

    lexicons = Lexicons()
    for source in sources:
        lexicons.read(source)
    name = " with ".join(Path(source.name).name for source in sources)
    return Dictionary(name, lexicons.records(), lexicons.hierarchy)


def _table(source: Source) -> Dictionary:
    read = tables.sheet_records
    if holds_objects(source) or source.suffix in (".json", ".jsonl", ".ndjson"):
        read = tables.json_records
    elif source.head().startswith("sense_id:"):
        read = tables.fews_records
    return Dictionary(Path(source.name).name, read(source))

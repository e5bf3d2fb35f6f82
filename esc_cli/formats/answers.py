"""Senses by instance id, from a key file or from an annotated corpus in any input format."""

from __future__ import annotations

import os
from pathlib import Path

from esc_cli.document import Sentence
from esc_cli.errors import InputError
from esc_cli.formats import formats
from esc_cli.formats.keys import Keys, read_keys, split_senses
from esc_cli.formats.reading import Input, Reader
from esc_cli.formats.recognition import recognise
from esc_cli.io.packing import PACKERS, unpacked
from esc_cli.io.sheets import Sheet, has_columns
from esc_cli.io.source import Source

_COLUMNS = ("id", "sense")
_ALIASES = {"instance": "id", "instanceid": "id", "key": "sense", "sensekey": "sense"}


def read_answers(path: str, encoding: str = "utf-8") -> Keys:
    source = Source(path, encoding)
    named = unpacked(path.lower()).endswith(formats()["key"].suffixes)
    kind, head = "text" if named else recognise(source), source.head()
    # A key file with tabs looks like a table or like a vertical file without tags.
    if kind in ("text", "tsv", "csv") or (kind == "vrt" and not head.startswith("<")):
        if not has_columns(head, _COLUMNS, _ALIASES):
            return read_keys(source)
        return _from_table(source)
    keys: Keys = {}
    for item in Reader(kind, encoding, gold=True).items(Input(path), source):
        for target in item.targets if isinstance(item, Sentence) else ():
            senses = set(split_senses(target.sense)) if target.sense else None
            if senses and keys.setdefault(target.id, senses) != senses:
                raise InputError(source.name, target.line, f"the id {target.id} is used twice")
    return keys


def _from_table(source: Source) -> Keys:
    sheet = Sheet(source, _COLUMNS, _ALIASES)
    name, sense = map(sheet.columns.index, _COLUMNS)
    keys: Keys = {}
    for _, cells in sheet.rows():
        if cells[sense].strip():
            keys.setdefault(cells[name].strip(), set()).update(split_senses(cells[sense].strip()))
    return keys


def key_file_beside(corpus: str) -> str | None:
    """`NAME.gold.key.txt`, if it lies beside `NAME.data.xml` or `NAME` with any extension."""
    return next(filter(os.path.exists, (_key_name(corpus) + end for end in ("", *PACKERS))), None)


def _key_name(corpus: str) -> str:
    return os.path.splitext(unpacked(corpus))[0].removesuffix(".data") + ".gold.key.txt"


def unlabelled(corpus: str) -> InputError:
    problem = f"it has no senses, and there is no {Path(_key_name(corpus)).name} beside it"
    return InputError(corpus, None, problem)


def gold_of(corpus: str) -> Keys:
    """From the key file beside the corpus, or else from its own senses."""
    keys = read_answers(key_file_beside(corpus) or corpus)
    if not keys:
        raise unlabelled(corpus)
    return keys

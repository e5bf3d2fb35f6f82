"""Parquet, with the `parquet` extra: texts in a column as input, a row a target as output."""

from __future__ import annotations

import importlib
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import msgspec

from esc_cli.document import Item, Sentence
from esc_cli.errors import InputError, MissingExtraError
from esc_cli.formats import concordance
from esc_cli.formats.base import Format, Options, Writer, starts_with
from esc_cli.formats.rows import own_columns, read_texts, records_of
from esc_cli.formats.values import LongOnce, as_string, from_json, to_json
from esc_cli.io.packing import packing
from esc_cli.io.sink import Sink
from esc_cli.io.source import Source

_ROWS_READ, _BYTES_WRITTEN = 256, 1 << 24


def _arrow() -> tuple[Any, Any]:
    try:
        return importlib.import_module("pyarrow"), importlib.import_module("pyarrow.parquet")
    except ModuleNotFoundError as error:
        raise MissingExtraError(error.name, "parquet") from None


def read(source: Source, options: Options) -> Iterator[Item]:
    """Errors give the number of the row in place of a line."""
    arrow, parquet = _arrow()
    file: IO[bytes]
    with ExitStack() as stack:
        if source.path != "-" and Path(source.path).is_file() and not packing(source.path):
            file = stack.enter_context(open(source.path, "rb"))
        else:  # The table of contents is at the end.
            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(source.chunks())
        try:
            table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            headings = table.schema_arrow.names
            batches = table.iter_batches(_ROWS_READ, use_threads=False)
            columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
            rows = enumerate((row for one in columns for row in zip(*one, strict=True)), 1)
            is_ours = concordance.is_header(headings) and not options.text_column
            read_rows = concordance.read_cells if is_ours else read_texts
            yield from read_rows(rows, headings, source.name, options)
        except (arrow.ArrowException, OSError) as error:
            raise InputError(
                source.name, None, f"bad Parquet: {str(error).splitlines()[0]}"
            ) from None


def _records(lines: IO[bytes] | list[bytes]) -> Iterator[dict[str, Any]]:
    return map(from_json, map(bytes.decode, lines))


def _kind(types: set[type]) -> type:
    if types in ({int}, {bool}):
        return types.pop()
    return float if types and all(one is int or issubclass(one, float) for one in types) else str


def _as(kind: type, value: object) -> object:
    return None if value is None else as_string(value) if kind is str else kind(value)


@dataclass
class ParquetWriter(Writer):
    """Gives the names of esc's columns and then the rows as JSON, for `finish`."""

    binary = True
    _long_once: LongOnce = field(default_factory=LongOnce)

    def finish(self, pieces: IO[bytes], out: Sink) -> None:
        """A first pass finds the columns, and which have only numbers or truth values."""
        arrow, parquet = _arrow()
        seen: dict[str, set[type]] = {
            name: set() for name in msgspec.json.decode(pieces.readline())
        }
        seen["confidence"], seen["fit"], start = {float}, {float}, pieces.tell()
        for record in _records(pieces):
            for name, value in record.items():
                too_large = type(value) is int and not -(2**63) <= value < 2**63
                seen.setdefault(name, set()).add(str if too_large else type(value))
        kinds = {name: _kind(types - {type(None)}) for name, types in seen.items()}
        types = {
            str: arrow.string(),
            int: arrow.int64(),
            float: arrow.float64(),
            bool: arrow.bool_(),
        }
        schema = arrow.schema([(name, types[kind]) for name, kind in kinds.items()])
        pieces.seek(start)
        with parquet.ParquetWriter(out, schema) as writer:
            while batch := list(_records(pieces.readlines(_BYTES_WRITTEN))):
                columns = {
                    name: [_as(kind, one.get(name)) for one in batch]
                    for name, kind in kinds.items()
                }
                writer.write_table(arrow.table(columns, schema))

    def begin(self) -> str:
        _arrow()
        return to_json(own_columns(self.top_k)) + "\n"

    def sentence(self, sentence: Sentence) -> str:
        records = records_of(sentence, self.top_k > 1, self._long_once)
        return "".join(to_json(record) + "\n" for record in records)


FORMAT = Format(
    "parquet", (".parquet",), starts_with("PAR1[\x15\x19]"), read, ParquetWriter, tabular=True
)

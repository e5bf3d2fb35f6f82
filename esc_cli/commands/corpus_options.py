"""What `esc count` and `esc find` share: their input, filter and output."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from esc_cli.commands import options

if TYPE_CHECKING:
    from esc_cli.corpus.search import Match, Search

_SUFFIXES = {".txt": "table", ".htm": "html", ".ndjson": "jsonl"}


def _pairs(
    _: click.Context, __: click.Parameter, values: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    parts = [value.partition("=") for value in values]
    if not all(field and value for field, _, value in parts):
        raise click.BadParameter("expected FIELD=VALUE")
    return tuple((field, value) for field, _, value in parts)


def _several(*names: str, **settings: Any) -> Callable[[Any], Any]:
    settings.setdefault("callback", options.listed)
    return click.option(*names, multiple=True, **settings)


def shared(formats: Sequence[str]) -> Callable[[Any], Any]:
    """The arguments and options of both commands."""
    decorators = [
        click.argument("inputs", metavar="[TAGGED]...", nargs=-1, type=click.Path(allow_dash=True)),
        _several("--lemma", "lemmas", metavar="LEMMA,...", help="Only these lemmas."),
        _several(
            "--pos",
            callback=options.parts_of_speech,
            metavar="POS,...",
            help="Only these parts of speech.",
        ),
        _several(
            "--sense",
            "senses",
            metavar="ID,...",
            help="Only these senses: a sense key, bank.n.01, 09213565-n or an ILI id.",
        ),
        _several(
            "--supersense", "supersenses", metavar="NAME,...", help="Only these, as noun.animal."
        ),
        _several("--under", metavar="ID,...", help="Only this concept and all its kinds."),
        click.option(
            "--min-confidence",
            type=click.FloatRange(0, 1),
            default=0.0,
            metavar="P",
            help="Only senses that are at least this sure.",
        ),
        _several(
            "--where",
            callback=_pairs,
            metavar="FIELD=VALUE",
            help="Only text with this value, as folder=news.",
        ),
        click.option(
            "-o", "--output", default="-", type=options.input_file, help="[default: stdout]"
        ),
        click.option(
            "-f",
            "--format",
            type=click.Choice(formats, case_sensitive=False),
            help="[default: by the output's extension, else table]",
        ),
        options.inventories,
        options.encoding,
        click.option("-q", "--quiet", is_flag=True, help="No closing line."),
    ]

    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def format_of(output: str, formats: Sequence[str]) -> str:
    suffix = Path(output.lower().removesuffix(".gz")).suffix
    format = _SUFFIXES.get(suffix, suffix[1:] or "table")
    if format not in formats:
        raise click.UsageError(f"cannot write {suffix}; choose -f from {', '.join(formats)}")
    return format


def begin_search(
    inputs: Sequence[str],
    output: str,
    inventory: str | None,
    add_senses: Sequence[str],
    inventory_encoding: str,
    encoding: str,
    **conditions: Any,
) -> tuple[Search, Iterator[Match]]:
    from esc_cli.corpus.search import Filter, Search
    from esc_cli.corpus.tagged import Tagged, read_lines
    from esc_cli.inventory.opening import open_inventory
    from esc_cli.io.atomic import refuse_overwriting
    from esc_cli.jobs.plan import corpus_files

    files = [
        Tagged(path.as_posix(), given)
        for given in inputs or ["-"]
        for path, _ in corpus_files([given])
    ]
    refuse_overwriting([*(file.path for file in files), inventory or "", *add_senses], [output])
    search = Search(Filter(**conditions), open_inventory(inventory, add_senses, inventory_encoding))
    return search, search.matches(read_lines(files, encoding))


def write(pieces: Iterable[str], output: str) -> None:
    from esc_cli.io.sink import sink

    with sink(output) as file:
        for piece in pieces:
            file.write(piece.encode(errors="replace"))


def conclude(search: Search, summary: str, quiet: bool) -> None:
    if search.undefined:
        name = search.inventory.name
        summary += f"; {search.undefined:,} senses are not in {name}: give their --inventory"
    if not quiet:
        options.note(summary)

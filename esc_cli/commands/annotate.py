"""`esc annotate`"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from esc_cli.commands import options
from esc_cli.formats import implied_format, input_formats, output_formats


class _Names(click.Choice[str]):
    """A choice that is listed only when it is needed."""

    def __init__(self, names: Callable[[], Iterable[str]]) -> None:
        self._names, self.case_sensitive = names, False

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self._names())


def _shard(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d+)/(\d+)", value)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("expected i/N, with i from 1 to N")
    return int(match[1]), int(match[2])


@click.command()
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=click.Path(allow_dash=True))
@click.option(
    "-o",
    "--output",
    default="-",
    type=click.Path(allow_dash=True),
    help="A file, or a folder (ending in /) for a job that can be resumed.",
)
@click.option(
    "-f",
    "--format",
    type=_Names(output_formats),
    help="[default: by the output's extension, else xml]",
)
@click.option("--keys", type=options.input_file, help="Also write a key file.")
@click.option(
    "--input-format",
    type=_Names(input_formats),
    help="lines is text with one sentence a line. [default: recognised]",
)
@click.option(
    "--text-column", metavar="NAME", help="Of a table or JSONL: the text to tag. [default: text]"
)
@options.encoding
@options.model
@click.option(
    "--mode",
    type=click.Choice(["fast", "balanced", "full"]),
    help="How much ESCHER reads: nothing, doubtful targets, or all. [default: the model's]",
)
@options.device
@options.threads
@click.option("--batch-tokens", type=click.IntRange(1), metavar="N", help="Tokens in a batch.")
@options.inventories
@click.option("--top-k", type=click.IntRange(1), metavar="N", help="Also write the N best senses.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="P",
    help="Skip targets whose best sense is less sure.",
)
@click.option(
    "--fit/--no-fit",
    default=None,
    help="Also write the chance that any sense is right. [default: in JSONL and tables]",
)
@click.option("--redo", is_flag=True, help="Replace senses that the input already has.")
@click.option(
    "--corrections",
    type=click.Path(dir_okay=False),
    help="A TSV from esc find or esc annotate, whose senses you have put right.",
)
@click.option(
    "--lemma",
    "lemmas",
    multiple=True,
    callback=options.listed,
    metavar="LEMMA,...",
    help="Tag only these lemmas.",
)
@click.option(
    "--pos",
    multiple=True,
    callback=options.parts_of_speech,
    metavar="POS,...",
    help="Tag only these parts of speech.",
)
@click.option("--shard", callback=_shard, metavar="i/N", help="Do the ith of N shares of the work.")
@click.option(
    "--ray", type=click.IntRange(1), metavar="N", help="Share the work among N Ray actors."
)
@click.option("-q", "--quiet", is_flag=True, help="No progress bar, and no closing line.")
def command(
    inputs: tuple[str, ...],
    output: str,
    format: str | None,
    keys: str | None,
    shard: tuple[int, int] | None,
    ray: int | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Tag the words of a corpus with their senses.

    INPUT is raw text, Raganato XML, TEI, CoNLL-U, a vertical file, JSONL or a table: files,
    folders, or stdin (the default).
    """
    inputs = inputs or ("-",)
    into_folder = output.endswith(("/", os.sep)) or os.path.isdir(output)
    into_folder |= (
        output != "-"
        and not Path(output).suffix
        and not os.path.exists(output)
        and any(map(os.path.isdir, inputs))
    )
    if into_folder and (keys or "-" in inputs):
        raise click.UsageError("an output folder takes files as input, and no --keys")
    if (shard or ray) and not into_folder:
        raise click.UsageError("--shard and --ray need a folder for -o, ending in /")

    from esc_cli.formats.terminal import terminal_width
    from esc_cli.jobs import run
    from esc_cli.jobs.spec import Spec

    settings["width"] = terminal_width(output) if format == "table" else None
    spec = Spec(format or (None if into_folder else implied_format(output)) or "xml", **settings)
    bar = not quiet and sys.stderr.isatty() and not (output == "-" and sys.stdout.isatty())

    def report(line: str) -> None:
        if not quiet or line.startswith(("Error", "Warning")):
            options.note(line)

    if not into_folder:
        run.run_streams(spec, inputs, output, keys, bar, report)
        return
    works = run.works_of(spec, inputs, Path(output), shard or (1, 1), ray or 1, report)
    if ray is None:
        run.run_folder(spec, works, Path(output), bar, report, whole=shard is None)
        return
    with options.needs_extra("ray"):
        from esc_cli.jobs.cluster import run_on_ray
    run_on_ray(spec, works, Path(output), ray, report)

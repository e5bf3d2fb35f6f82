"""`esc export`"""

from __future__ import annotations

from pathlib import Path
from typing import Literal

import click

from esc_cli.commands.options import needs_extra, note


@click.command()
@click.argument("checkpoints", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The model folder to write.",
)
@click.option(
    "--precision",
    type=click.Choice(["auto", "int8", "float32"]),
    default="auto",
    help="Of the CPU graph. auto keeps int8 only if its answers hold.",
)
@click.option(
    "--checks",
    type=click.IntRange(1, 5000),
    default=200,
    show_default=True,
    help="Targets on which each graph is compared with torch.",
)
@click.option(
    "--base",
    metavar="MODEL",
    help="For a Lightning checkpoint: where to take the configuration and tokenizer from.",
)
def command(
    checkpoints: tuple[Path, ...],
    output: Path,
    precision: Literal["auto", "int8", "float32"],
    checks: int,
    base: str | None,
) -> None:
    """Turn a checkpoint into a model folder.

    CHECKPOINTS is a checkpoint of `esc train`, an ESCHER's and a shortlist's together, or the
    Lightning file that ESCHER's authors released.
    """
    with needs_extra("export"):
        from .folder import ExportOptions, new_model_folder, write_model
        from .reading import read_checkpoint

    loaded = [read_checkpoint(path, base) for path in checkpoints]
    with new_model_folder(output) as folder:
        settings = write_model(loaded, folder, ExportOptions(precision, checks), note)
    note(f"wrote {output}; licence of the weights: {settings.card.licence}")

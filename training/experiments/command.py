"""`esc experiment`"""

from __future__ import annotations

import json
from pathlib import Path

import click

from esc_cli.commands import options

from .. import options as shared


@click.command()
@click.argument("experiment")
@shared.output
@shared.data
@shared.encoder
@shared.overrides
@options.device
@options.threads
@options.markdown
def command(
    experiment: str,
    output: Path,
    data: Path,
    encoder: str | None,
    overrides: tuple[str, ...],
    device: str,
    threads: int | None,
    markdown: bool,
) -> None:
    """Train mixes of WiC and WSD data, and compare them.

    EXPERIMENT is a TOML file, or one of esc's own: wic-small, wic-paper.
    """
    from esc_cli.formats.fields import tabulated

    with options.needs_extra("train"):
        from .. import workers
        from ..recipe import read_recipe
        from .grid import read_grid
        from .run import Experiment
        from .tables import accuracy_table, t_test_table

    grid = read_grid(experiment)
    changes = [f"encoder={json.dumps(encoder, ensure_ascii=False)}"] if encoder else []
    recipe = read_recipe(grid.recipe, [*grid.overrides, *changes, *overrides])
    with workers.joined(device, threads) as chosen:
        results = Experiment(grid, recipe, data, output, chosen, options.note).run()
    click.echo(tabulated(accuracy_table(results), markdown))
    if grid.compare:
        click.echo("\n" + tabulated(t_test_table(results, grid.compare), markdown))

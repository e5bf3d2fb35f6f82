"""`esc train`"""

from __future__ import annotations

import json
from pathlib import Path

import click

from esc_cli.commands import options

from . import options as shared

_file = click.Path(exists=True, dir_okay=False, resolve_path=True)


def _corpora(key: str, paths: tuple[str, ...], inventory: str | None) -> str:
    """An override that lists corpora; with no paths, the inventory's examples."""
    quoted = {name: json.dumps(name, ensure_ascii=False) for name in (*paths, inventory)}
    home = f", inventory = {quoted[inventory]}" if inventory else ""
    sources = [f"path = {quoted[path]}" for path in paths] or ['source = "examples"']
    return f"{key}=[{', '.join(f'{{{source}{home}}}' for source in sources)}]"


@click.command()
@click.argument("recipe")
@shared.output
@shared.data
@click.option(
    "--corpus",
    "corpora",
    multiple=True,
    type=_file,
    help="Train on this, in place of the recipe's corpora.",
)
@click.option(
    "--dev", multiple=True, type=_file, help="Validate on this, in place of the recipe's."
)
@click.option(
    "--inventory",
    type=_file,
    help="The dictionary of --corpus and --dev; alone, train on its examples.",
)
@shared.encoder
@click.option("--stage", "stages", multiple=True, metavar="NAME", help="Run only this stage.")
@shared.overrides
@options.device
@options.threads
def command(
    recipe: str,
    output: Path,
    data: Path,
    corpora: tuple[str, ...],
    dev: tuple[str, ...],
    inventory: str | None,
    encoder: str | None,
    stages: tuple[str, ...],
    overrides: tuple[str, ...],
    device: str,
    threads: int | None,
) -> None:
    """Train a model, and export it to OUTPUT/model.

    RECIPE is a TOML file, or one of esc's own: fine-tune, fine-tune-large, escher-small,
    escher-paper, wic-paper, shipped.
    """
    with options.needs_extra("train"):
        from . import workers
        from .recipe import read_recipe
        from .stages import Run

    changes = [f"encoder={json.dumps(encoder, ensure_ascii=False)}"] if encoder else []
    if corpora or inventory:
        changes.append(_corpora("corpora", corpora, inventory))
        changes.append("dev=[]")
    if dev:
        changes.append(_corpora("dev", dev, inventory))
    plan = read_recipe(recipe, [*changes, *overrides])
    with workers.joined(device, threads) as chosen:
        Run(plan, data, output, chosen, options.note).run(stages)

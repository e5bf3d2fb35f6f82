"""`esc stats`"""

from __future__ import annotations

import json

import click

from esc_cli.commands import options


@click.command()
@click.argument(
    "corpora", metavar="CORPUS...", nargs=-1, required=True, type=click.Path(dir_okay=False)
)
@options.inventory
@options.as_json
@options.markdown
def command(corpora: tuple[str, ...], inventory: str | None, as_json: bool, markdown: bool) -> None:
    """Count a corpus's instances, senses and polysemy.

    The senses are those of NAME.gold.key.txt beside NAME.data.xml, or else the corpus's own.
    """
    from esc_cli.formats.answers import gold_of
    from esc_cli.formats.fields import tabulated
    from esc_cli.inventory.opening import open_inventory
    from esc_cli.scoring.instances import read_instances, statistics

    senses = open_inventory(inventory)
    found = {
        path: statistics(list(read_instances(path, gold_of(path), senses))) for path in corpora
    }
    if as_json:
        click.echo(json.dumps(found, indent=2))
        return
    header = ["corpus", *(name.replace("_", " ") for name in found[corpora[0]])]
    rows = [[path, *(f"{value:,}" for value in row.values())] for path, row in found.items()]
    click.echo(tabulated([header, *rows], markdown))

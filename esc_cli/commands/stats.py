"""`esc stats`"""

from __future__ import annotations

import json

import click

from esc_cli.commands import options


@click.command()
@click.argument(
    "corpora",
    metavar="CORPUS...",
    nargs=-1,
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True),
)
@options.inventories
@options.encoding
@options.as_json
@options.markdown
def command(
    corpora: tuple[str, ...],
    inventory: str | None,
    add_senses: tuple[str, ...],
    inventory_encoding: str,
    encoding: str,
    as_json: bool,
    markdown: bool,
) -> None:
    """Count a corpus's instances, senses and polysemy.

    The senses are those of NAME.gold.key.txt beside NAME.data.xml, or else the corpus's own.
    """
    from esc_cli.formats.fields import tabulated
    from esc_cli.inventory.opening import open_inventory
    from esc_cli.scoring.instances import labelled_instances, statistics

    senses = open_inventory(inventory, add_senses, inventory_encoding)
    found = {path: statistics(list(labelled_instances(path, senses, encoding))) for path in corpora}
    if as_json:
        click.echo(json.dumps(found, indent=2))
        return
    header = ["corpus", *(name.replace("_", " ") for name in found[corpora[0]])]
    rows = [[path, *(f"{value:,}" for value in row.values())] for path, row in found.items()]
    click.echo(tabulated([header, *rows], markdown))

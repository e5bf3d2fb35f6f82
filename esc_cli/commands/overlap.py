"""`esc overlap`"""

from __future__ import annotations

import click

from esc_cli.commands import options


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(dir_okay=False))
@options.inventories
@options.encoding
@options.markdown
def command(
    files: tuple[str, ...],
    inventory: str | None,
    add_senses: tuple[str, ...],
    inventory_encoding: str,
    encoding: str,
    markdown: bool,
) -> None:
    """Show how many sentences data sets share.

    A cell is the percentage of its row's sentences that are also in its column. FILES are corpora
    or WiC pairs; the word `examples` stands for the inventory's example sentences.
    """
    from esc_cli.formats.fields import tabulated
    from esc_cli.inventory.opening import open_inventory
    from esc_cli.overlap import overlap, sentences_of

    senses = open_inventory(inventory, add_senses, inventory_encoding)
    sets = {name: sentences_of(name, senses, encoding) for name in files}
    rows = [["", "sentences", *(f"in {number}" for number in range(1, len(sets) + 1))]]
    for number, (name, these) in enumerate(sets.items(), 1):
        shares = (f"{100 * overlap(these, those):.1f}" for those in sets.values())
        rows.append([f"{number} {name}", f"{len(these):,}", *shares])
    click.echo(tabulated(rows, markdown))

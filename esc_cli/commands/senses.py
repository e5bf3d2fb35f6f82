"""`esc senses`"""

from __future__ import annotations

import json

import click

from esc_cli.commands import options
from esc_cli.errors import EscError


@click.command()
@click.argument("word", nargs=-1, required=True)
@click.option("--pos", type=click.Choice(["NOUN", "VERB", "ADJ", "ADV"], case_sensitive=False))
@options.inventory
@options.as_json
def command(word: tuple[str, ...], pos: str | None, inventory: str | None, as_json: bool) -> None:
    """Show the senses of a word, or the entry of a sense key."""
    from esc_cli.formats.fields import aligned
    from esc_cli.inventory.opening import open_inventory
    from esc_cli.text.lemmas import senses_of

    opened, query = open_inventory(inventory), " ".join(word)
    entry = opened.sense(query)
    senses = [
        one for one in ([entry] if entry else senses_of(query, opened)) if pos in (None, one.pos)
    ]
    if not senses:
        raise EscError(f"{opened.name} has no {pos or 'word or sense'} {query!r}")
    names = ("id", "lemma", "pos", "synset", "supersense", "gloss", "synonyms", "examples")
    records = [{name: getattr(sense, name) for name in names} for sense in senses]
    if as_json:
        click.echo(json.dumps(records, indent=2, ensure_ascii=False))
    elif entry:
        rows = [
            [name, value if isinstance(value, str) else "; ".join(value)]
            for name, value in records[0].items()
            if value
        ]
        click.echo("\n".join(aligned(rows)))
    else:
        rows = [[one.id, one.pos, one.synset or "", one.gloss] for one in senses]
        click.echo("\n".join(aligned(rows)))

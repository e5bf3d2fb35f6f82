"""`esc senses`"""

from __future__ import annotations

import json

import click

from esc_cli.commands import options
from esc_cli.errors import EscError

_FIELDS = "id lemma pos synset nltk ili supersense gloss synonyms examples".split()


@click.command()
@click.argument("word", nargs=-1, required=True)
@click.option("--pos", type=click.Choice(["NOUN", "VERB", "ADJ", "ADV"], case_sensitive=False))
@options.inventory
@options.add_senses
@options.encoding_option("--encoding", "--inventory-encoding", of="dictionaries")
@options.as_json
def command(
    word: tuple[str, ...],
    pos: str | None,
    inventory: str | None,
    add_senses: tuple[str, ...],
    encoding: str,
    as_json: bool,
) -> None:
    """Show the senses of a word, or what an id stands for.

    An id is a sense key, or a synset as bank.n.01, 09213565-n or i85041.
    """
    from esc_cli.formats.fields import aligned
    from esc_cli.inventory.opening import open_inventory
    from esc_cli.text.lemmas import senses_of

    opened, query = open_inventory(inventory, add_senses, encoding), " ".join(word)
    named = opened.resolve(query)
    senses = [one for one in named or senses_of(query, opened) if pos in (None, one.pos)]
    if not senses:
        raise EscError(f"{opened.name} has no {pos or 'word or sense'} {query!r}")
    records = [{name: getattr(sense, name) for name in _FIELDS} for sense in senses]
    if as_json:
        click.echo(json.dumps(records, indent=2, ensure_ascii=False))
    elif len(named) == 1:
        rows = [
            [name, value if isinstance(value, str) else "; ".join(value)]
            for name, value in records[0].items()
            if value
        ]
        click.echo("\n".join(aligned(rows)))
    else:
        rows = [[one.id, one.pos, one.synset or "", one.nltk or "", one.gloss] for one in senses]
        click.echo("\n".join(aligned(rows)))

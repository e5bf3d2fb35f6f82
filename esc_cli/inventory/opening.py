"""The inventory that a user names."""

from __future__ import annotations

import os
from collections.abc import Iterable

from esc_cli.inventory.base import Inventory
from esc_cli.inventory.wordnet import wordnet

File = str | os.PathLike[str]


def open_inventory(
    path: File | None, added: File | Iterable[File] | None = (), encoding: str = "utf-8"
) -> Inventory:
    """WordNet, unless a dictionary file is given, with the senses of the `added` files."""
    more = [added] if isinstance(added, str | os.PathLike) else list(added or ())
    if path is None and not more:
        return wordnet()
    from esc_cli.inventory.extended import Extended
    from esc_cli.inventory.files import dictionaries

    opened = dictionaries(more if path is None else [path, *more], encoding)
    inventory: Inventory = wordnet() if path is None else next(opened)
    for dictionary in opened:
        inventory = Extended(inventory, dictionary)
    return inventory

"""The inventory that a user names."""

from __future__ import annotations

import os

from esc_cli.inventory.base import Inventory
from esc_cli.inventory.wordnet import wordnet


def open_inventory(path: str | os.PathLike[str] | None) -> Inventory:
    """WordNet, unless a dictionary file is given."""
    if path is None:
        return wordnet()
    from esc_cli.inventory import lmf, tables
    from esc_cli.inventory.dictionary import Dictionary
    from esc_cli.io.json_objects import holds_objects
    from esc_cli.io.source import Source

    source = Source(path)
    head = source.head()
    if head.startswith("<"):
        return Dictionary(source.name, lmf.entries(source))
    if holds_objects(source):
        return Dictionary(source.name, tables.json_entries(source))
    if head.startswith("sense_id:"):
        return Dictionary(source.name, tables.fews_entries(source))
    return Dictionary(source.name, tables.sheet_entries(source))

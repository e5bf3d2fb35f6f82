"""Files that name the same senses in different ways, made comparable."""

from __future__ import annotations

from collections.abc import Sequence

from esc_cli.formats.keys import Keys
from esc_cli.inventory.base import Inventory, Sense


def in_own_ids(files: Sequence[Keys], inventory: Inventory) -> list[Keys]:
    """Each name, such as `car.n.01`, becomes the inventory's id for a sense.

    Among a synset's senses it is one that some file gives for that instance, or else the first.
    """
    foreign: dict[str, tuple[Sense, ...]] = {}
    for name in {name for keys in files for names in keys.values() for name in names}:
        is_own = "%" in name if inventory.built_in else inventory.sense(name)
        if not is_own and (senses := inventory.resolve(name)):
            foreign[name] = senses
    if not foreign:
        return list(files)

    def own(name: str, instance: str) -> str:
        ids = [sense.id for sense in foreign.get(name, ())] or [name]
        given = (one for one in ids if any(one in keys.get(instance, ()) for keys in files))
        return next(given, ids[0])

    return [
        {instance: {own(name, instance) for name in names} for instance, names in keys.items()}
        for keys in files
    ]

"""Senses that the input already has, and what it records beside them."""

from __future__ import annotations

from esc_cli.document import Choice, Target
from esc_cli.formats.values import renamed
from esc_cli.inventory.base import Inventory, Sense

_DESCRIPTION = ("synset", "supersense", "gloss", "nltk", "ili")


def look_up_given(target: Target, inventory: Inventory) -> None:
    """Give the target the inventory's entry for its sense.

    What a file records about another sense is left from before a correction, and goes. What it
    records about no sense at all is the user's, and joins the target's `fields`. Afterwards the
    target has a confidence only if its sense is still the one that esc chose.
    """
    recorded, entry = target.entry, _entry(target, inventory)
    target.entry, corrected = entry, False
    if recorded and (recorded.gloss or recorded.synset):
        described = _described(recorded, entry, target, inventory)
        if not (described or entry) and target.sense:
            target.entry = recorded  # It was tagged with another inventory.
            return
        theirs = {
            name: value
            for name in _DESCRIPTION
            if (value := getattr(recorded, name)) and value != getattr(described, name, None)
        }
        if not described and target.confidence is not None:
            theirs["confidence"] = target.confidence
        target.fields = (target.fields or {}) | renamed(theirs, target.fields or ()) or None
        corrected = not (described and entry and described.concept == entry.concept)
    if target.ranking and target.sense:
        corrected |= target.ranking[0].sense.id != target.sense
    if corrected:
        target.confidence, target.ranking = None, ()
    target.ranking = tuple(
        Choice(inventory.sense(sense.id) or sense, chance) for sense, chance in target.ranking
    )


def _entry(target: Target, inventory: Inventory) -> Sense | None:
    """Of several sense keys, the first counts."""
    name = target.sense or ""
    name = name.split()[0] if "%" in name else name
    return inventory.sense_of(name, target.lemma) if name else None


def _described(
    recorded: Sense, entry: Sense | None, target: Target, inventory: Inventory
) -> Sense | None:
    """The sense that a file's gloss or synset is of."""
    if entry and entry.gloss == recorded.gloss and entry.synset == recorded.synset:
        return entry
    of_synset = inventory.synset(recorded.synset) if recorded.synset else ()
    senses = (*of_synset, *inventory.candidates(target.lemma, target.pos))
    same_gloss = next((sense for sense in senses if sense.gloss == recorded.gloss), None)
    return same_gloss or (entry if entry and entry.synset == recorded.synset else None)

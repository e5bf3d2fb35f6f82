"""Parts of a test set: by source, by part of speech, and by what training saw."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from esc_cli.formats.keys import Keys
from esc_cli.inventory.base import PARTS_OF_SPEECH, Inventory
from esc_cli.scoring.instances import Instance, sense_counts

Slices = dict[str, list[str]]


def by_test_set(instances: Sequence[Instance]) -> Slices:
    """Ids such as `senseval2.d000.s000.t000` begin with the name of their set."""
    slices: Slices = {}
    for instance in instances:
        if named := re.fullmatch(r"(.+)\.d\d+\.s\d+\.t\d+", instance.target.id):
            slices.setdefault(named[1], []).append(instance.target.id)
    return slices


def by_pos(instances: Sequence[Instance]) -> Slices:
    slices: Slices = {pos: [] for pos in PARTS_OF_SPEECH}
    for instance in instances:
        slices.setdefault(instance.lexeme[1], []).append(instance.target.id)
    return {pos: ids for pos, ids in slices.items() if ids}


def first_senses(instances: Sequence[Instance]) -> Keys:
    return {
        instance.target.id: {instance.senses[0].id} for instance in instances if instance.senses
    }


class Seen:
    """What a training corpus holds."""

    def __init__(self, training: Iterable[Instance], inventory: Inventory) -> None:
        self.inventory = inventory
        self.keys: Keys = {}
        self.counts = sense_counts(map(self._noted, training))
        self.concepts = self._concepts(key for counts in self.counts.values() for key in counts)

    def _noted(self, instance: Instance) -> Instance:
        self.keys[instance.target.id] = instance.gold
        return instance

    def _concepts(self, keys: Iterable[str]) -> set[str]:
        return {sense.concept for sense in map(self.inventory.sense, keys) if sense}

    def most_frequent(self, instances: Sequence[Instance]) -> Keys:
        """Ties, and words that training lacks, go to the inventory's first."""
        answers: Keys = {}
        for instance in instances:
            counts: dict[str, int] = self.counts.get(instance.lexeme) or {}
            if instance.senses:
                best = max(
                    (sense.id for sense in instance.senses), key=lambda key: counts.get(key, 0)
                )
                answers[instance.target.id] = {best}
        return answers

    def slices(self, instances: Sequence[Instance]) -> Slices:
        """The ESCHER paper's Table 2. MFS, LFS and 0-lex-def share out all instances."""
        frequent = self.most_frequent(instances)
        slices: Slices = {name: [] for name in ("MFS", "LFS", "0-lex", "0-lex-def", "0-def")}
        for instance in instances:
            name, counts = instance.target.id, self.counts.get(instance.lexeme)
            if not counts or instance.gold.isdisjoint(counts):
                slices["0-lex-def"].append(name)
            else:
                slices["MFS" if instance.gold & frequent.get(name, set()) else "LFS"].append(name)
            if not counts:
                slices["0-lex"].append(name)
            if self.concepts.isdisjoint(self._concepts(instance.gold)):
                slices["0-def"].append(name)
        return slices

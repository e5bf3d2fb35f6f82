"""An inventory with a user's senses added to it."""

from __future__ import annotations

import functools
import heapq
import itertools
from collections.abc import Iterator

from esc_cli.errors import InputError
from esc_cli.inventory.base import Inventory, Relation, Sense
from esc_cli.inventory.dictionary import Dictionary, Word


class Extended(Inventory):
    """A word's added senses follow those of the base. One that the base already has for the word,
    by its id or its ILI id, is not added again."""

    def __init__(self, base: Inventory, added: Dictionary) -> None:
        self.base, self.added, self.built_in = base, added, base.built_in
        self.name = f"{base.name} with {added.name}"
        self._joined: dict[Word, tuple[Sense, ...]] = {}
        for record in added.records.values():
            taken = base.sense(record.id)
            if taken and taken.gloss.split() != record.gloss.split():
                problem = f"in {base.name}, the id {record.id} stands for {taken.gloss[:60]!r}"
                raise InputError(record.source, record.line, problem)

    @functools.cached_property
    def signature(self) -> str:
        return f"{self.base.signature}+{self.added.signature}"

    def lookup(self, lemma: str, pos: str) -> tuple[Sense, ...]:
        added = self.added.lookup(lemma, pos)
        if not added:
            return self.base.lookup(lemma, pos)
        if (lemma, pos) not in self._joined:
            own = self.base.lookup(lemma, pos)
            known = {name for sense in own for name in (sense.id, sense.ili) if name}
            new = (sense for sense in added if known.isdisjoint((sense.id, sense.ili)))
            self._joined[lemma, pos] = (*own, *new)
        return self._joined[lemma, pos]

    def sense(self, sense_id: str) -> Sense | None:
        return self.base.sense(sense_id) or self.added.sense(sense_id)

    def synset(self, name: str) -> tuple[Sense, ...]:
        own = self.base.synset(name)
        lemmas = {sense.lemma for sense in own}
        return own + tuple(s for s in self.added.synset(name) if s.lemma not in lemmas)

    def resolve(self, name: str) -> tuple[Sense, ...]:
        return super().resolve(name) or self.base.resolve(name) or self.added.resolve(name)

    def words(self) -> Iterator[Word]:
        merged = heapq.merge(sorted(self.base.words()), self.added.words())
        return (word for word, _ in itertools.groupby(merged))

    def starting_with(self, prefix: str) -> list[Word]:
        return sorted({*self.base.starting_with(prefix), *self.added.starting_with(prefix)})

    def supersenses(self) -> set[str]:
        return self.base.supersenses() | self.added.supersenses()

    def irregular(self, form: str, pos: str) -> list[str]:
        return self.base.irregular(form, pos) + self.added.irregular(form, pos)

    def related(self, concept: str, relation: Relation) -> tuple[str, ...]:
        return self.base.related(concept, relation) + self.added.related(concept, relation)

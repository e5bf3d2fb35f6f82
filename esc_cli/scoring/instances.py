"""A corpus's targets with their gold senses, and the statistics of the ESCHER paper's Table 3."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import NamedTuple

from esc_cli.document import Sentence, Target
from esc_cli.formats.keys import Keys
from esc_cli.inventory.base import Inventory, Sense, normal_lemma, normal_pos
from esc_cli.pipeline.find import sentences_with_targets

Lexeme = tuple[str, str]


class Instance(NamedTuple):
    sentence: Sentence
    target: Target
    senses: tuple[Sense, ...]
    gold: set[str]

    @property
    def lexeme(self) -> Lexeme:
        return normal_lemma(self.target.lemma), normal_pos(self.target.pos) or self.target.pos


def read_instances(path: str, gold: Keys, inventory: Inventory) -> Iterator[Instance]:
    """The targets that `gold` labels."""
    for sentence in sentences_with_targets(path, inventory):
        sentence.source = None
        for target in sentence.targets:
            if target.id in gold:
                senses = inventory.candidates(target.lemma, target.pos)
                yield Instance(sentence, target, senses, gold[target.id])


def sense_counts(instances: Iterable[Instance]) -> dict[Lexeme, Counter[str]]:
    counts: dict[Lexeme, Counter[str]] = {}
    for instance in instances:
        counts.setdefault(instance.lexeme, Counter()).update(instance.gold)
    return counts


def statistics(instances: list[Instance]) -> dict[str, float]:
    """Polysemy is the mean number of candidates of an instance. Expressed polysemy is the mean,
    over lexemes, of the share of their senses that occur."""
    known = [instance for instance in instances if instance.senses]
    offered = {instance.lexeme: {sense.id for sense in instance.senses} for instance in known}
    seen = sense_counts(known)
    shares = [len(senses & seen[lexeme].keys()) / len(senses) for lexeme, senses in offered.items()]
    return {
        "instances": len(instances),
        "ambiguous": sum(len(instance.senses) > 1 for instance in instances),
        "senses": len(set().union(*(instance.gold for instance in instances))),
        "polysemy": round(fmean([len(instance.senses) for instance in known] or [0]), 2),
        "expressed_polysemy": round(fmean(shares or [0]), 2),
    }

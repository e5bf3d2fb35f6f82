"""A corpus's targets with their gold senses, and the statistics of the ESCHER paper's Table 3."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import NamedTuple

from esc_cli.document import Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats.answers import key_file_beside, read_answers, unlabelled
from esc_cli.formats.keys import Keys, split_senses
from esc_cli.formats.reading import Reader
from esc_cli.inventory.base import Inventory, Sense, normal_lemma, normal_pos
from esc_cli.pipeline.find import Find

Lexeme = tuple[str, str]


class Instance(NamedTuple):
    sentence: Sentence
    target: Target
    senses: tuple[Sense, ...]
    gold: set[str]

    @property
    def lexeme(self) -> Lexeme:
        return normal_lemma(self.target.lemma), normal_pos(self.target.pos) or self.target.pos


def read_instances(
    path: str, gold: Keys | None, inventory: Inventory, encoding: str = "utf-8"
) -> Iterator[Instance]:
    """The targets that `gold` labels, or without it, those that have a sense."""

    def prepared(sentence: Sentence) -> Sentence:
        sentence.source = None
        if gold is None and all(one.lemma and one.pos for one in sentence.targets):
            sentence.needs = None
        return sentence

    sentences = map(prepared, Reader(encoding=encoding, gold=True).sentences(path))
    for sentence in Find(inventory).each(sentences):
        for target in sentence.targets:
            if gold is None:
                names = split_senses(target.sense) if target.sense else []
            else:
                names = list(gold.get(target.id, ()))
            if names:
                senses = inventory.candidates(target.lemma, target.pos)
                yield Instance(sentence, target, senses, _own_ids(names, target, senses, inventory))


def _own_ids(
    names: list[str], target: Target, senses: tuple[Sense, ...], inventory: Inventory
) -> set[str]:
    if set(names) <= {sense.id for sense in senses}:
        return set(names)
    found = ((name, inventory.sense_of(name, target.lemma)) for name in names)
    return {sense.id if sense else name for name, sense in found}


def labelled_instances(path: str, inventory: Inventory, encoding: str) -> Iterator[Instance]:
    """With the senses of the key file beside the corpus, or else its own. It is read only once."""
    beside = key_file_beside(path)
    instances = read_instances(
        path, read_answers(beside, encoding) if beside else None, inventory, encoding
    )
    first = next(instances, None)
    if first is None:
        raise (
            InputError(path, None, f"no target has an id of {beside}")
            if beside
            else unlabelled(path)
        )
    return itertools.chain([first], instances)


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

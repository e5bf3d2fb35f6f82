"""Labelled sentences, from corpora and from an inventory's own examples and definitions."""

from __future__ import annotations

import functools
import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from esc_cli.document import Sentence
from esc_cli.errors import EscError
from esc_cli.formats.answers import gold_of, read_answers
from esc_cli.formats.reading import Reader
from esc_cli.formats.wic import Pair, gold_beside, read_pairs
from esc_cli.inventory.base import Inventory, Sense
from esc_cli.inventory.opening import open_inventory
from esc_cli.pipeline.find import Find, shipped_tagger
from esc_cli.pipeline.passages import Passage, passages

from .from_inventory import SOURCES
from .labels import Example, Label
from .selection import varied
from .spec import CorpusSpec
from .standoff import standoff_labels
from .tagged_text import is_name

_OUR_LABELS = Path(__file__).parents[1] / "labels"
_AT_ONCE = 256
"""Passages in which targets are found."""


@dataclass
class Corpus:
    spec: CorpusSpec
    inventory: Inventory
    examples: list[Example]
    counts: Counter[str] = field(default_factory=Counter)
    """How often each sense is gold, if this corpus is counted."""
    pairs: list[Pair] = field(default_factory=list)
    """What a Word-in-Context corpus has in place of examples."""

    @property
    def name(self) -> str:
        return Path(self.spec.path).name if self.spec.path else self.spec.source

    @property
    def natural(self) -> bool:
        """Whether senses are as frequent here as in running text."""
        return self.spec.source in ("corpus", "unlabelled")

    @property
    def size(self) -> str:
        return (
            f"{len(self.pairs):,} pairs"
            if self.pairs
            else f"{len(self.labels()):,} ambiguous targets"
        )

    def weight(self, label: Label) -> float | None:
        """In the loss, if the recipe sets it."""
        return self.spec.weight if label.given else None

    def sample(self, size: int) -> Corpus:
        """At most so many of its labels, the same in every run."""
        return replace(
            self, examples=thinned(self.examples, CorpusSpec(limit=size), random.Random(0))
        )

    def labels(self) -> list[Label]:
        return [label for example in self.examples for label in example]


@functools.cache
def _inventory(path: Path | None) -> Inventory:
    return open_inventory(path)


def _inventory_of(spec: CorpusSpec, data: Path) -> Inventory:
    return _inventory((data / spec.inventory).absolute() if spec.inventory else None)


def load_corpus(spec: CorpusSpec, data: Path, dev: bool = False, passage_words: int = 0) -> Corpus:
    """Words with one sense are left out, since there is nothing to learn or decide."""
    inventory = _inventory_of(spec, data)
    rng = random.Random(0)  # Runs that differ in their seeds still share their data.
    examples: Iterable[Example]
    if spec.source in SOURCES and not (spec.source == "examples" and spec.path):
        examples = SOURCES[spec.source](inventory)
    elif spec.path is None:
        raise EscError(f"a corpus of source {spec.source!r} needs a path")
    elif spec.source == "wic":
        pairs = read_pairs(str(data / spec.path), str(data / (spec.gold or gold_beside(spec.path))))
        return Corpus(
            spec, inventory, [], pairs=rng.sample(pairs, min(len(pairs), spec.limit or len(pairs)))
        )
    else:
        examples = _from_files(spec, data, inventory, dev, passage_words)
    kept = thinned(list(examples), spec, rng)
    counts: Counter[str] = Counter()
    if spec.counts and spec.source == "corpus":
        counts.update(label.sense.id for example in kept for label in example if label.given)
    ambiguous = ([one for one in example if len(one.question.senses) > 1] for example in kept)
    corpus = Corpus(spec, inventory, [example for example in ambiguous if example], counts)
    if not corpus.examples:
        raise EscError(f"{corpus.name} gives no ambiguous word with a sense of {inventory.name}")
    return corpus


def thinned(examples: list[Example], spec: CorpusSpec, rng: random.Random) -> list[Example]:
    """Apply `shots` and `limit`, choosing at random."""
    if not spec.shots and not spec.limit:
        return examples
    labels = [label for example in examples for label in example]
    rng.shuffle(labels)
    if spec.shots:
        by_sense: dict[str, list[Label]] = {}
        for label in labels:
            by_sense.setdefault(label.sense.id, []).append(label)
        few = {id(label) for group in by_sense.values() for label in group[: spec.shots]}
        labels = [label for label in labels if id(label) in few]
    if spec.limit:
        labels = [label for label in labels if len(label.question.senses) > 1][: spec.limit]
    chosen = set(map(id, labels))
    return [[label for label in example if id(label) in chosen] for example in examples]


def _from_files(
    spec: CorpusSpec, data: Path, inventory: Inventory, dev: bool, passage_words: int
) -> Iterable[Example]:
    if not spec.standoff:
        return _targets(spec, data, inventory, passages_of(spec, data, dev, passage_words))
    path = _located(spec.standoff, data)
    every = list(passages(sentences_of(spec, data, dev), passage_words))
    given = dict(zip(every, standoff_labels(path, every, inventory), strict=True))
    if spec.source == "corpus":
        return given.values()
    wanted = set(varied(every, inventory, spec.words) if spec.words else every)
    chosen = [passage for passage in every if passage in wanted or given[passage]]
    found = _targets(spec, data, inventory, chosen)
    return (_merged(given[passage], one) for passage, one in zip(chosen, found, strict=True))


def _merged(given: Example, found: Example) -> Example:
    taken = {label.question.first for label in given}
    return given + [label for label in found if label.question.first not in taken]


def _targets(
    spec: CorpusSpec, data: Path, inventory: Inventory, chosen: list[Passage]
) -> Iterator[Example]:
    labelled = spec.source != "unlabelled"
    path = _path(spec, data)
    keys = (read_answers(str(data / spec.gold)) if spec.gold else gold_of(path)) if labelled else {}
    find = Find(inventory, functools.partial(shipped_tagger, "fast"))
    for start in range(0, len(chosen), _AT_ONCE):
        find(part := chosen[start : start + _AT_ONCE])
        for passage in part:
            passage.states = None
    for passage in chosen:
        example = []
        for sentence in passage.sentences:
            for target in sentence.targets:
                senses = inventory.candidates(target.lemma, target.pos)
                right = _ids(keys.get(target.id, ()), senses, inventory)
                gold = tuple(index for index, sense in enumerate(senses) if sense.id in right)
                telling = gold and not 1 < len(senses) == len(gold)
                given = labelled and not (spec.find_targets and target.found)
                if (telling or not given) and not is_name(target, sentence.words[target.first]):
                    question = passage.question(sentence, target, senses)
                    example.append(Label(question, gold if given else (), given))
        yield example


def _ids(names: Collection[str], senses: Sequence[Sense], inventory: Inventory) -> Collection[str]:
    """A corrected table may name a sense by its synset."""
    if not senses or any(sense.id in names for sense in senses):
        return names
    return [one.id for name in names if (one := inventory.sense_of(name, senses[0].lemma))]


def _path(spec: CorpusSpec, data: Path) -> str:
    return str(_located(str(spec.path), data))


def _located(name: str, data: Path) -> Path:
    spellings = (Path(f"{data / name}{ending}") for ending in ("", ".data.xml", ".data.xml.gz"))
    return next(filter(Path.is_file, (*spellings, _OUR_LABELS / name)), data / name)


def passages_of(spec: CorpusSpec, data: Path, dev: bool, passage_words: int) -> list[Passage]:
    every = list(passages(sentences_of(spec, data, dev), passage_words))
    return varied(every, _inventory_of(spec, data), spec.words) if spec.words else every


def sentences_of(spec: CorpusSpec, data: Path, dev: bool) -> Iterator[Sentence]:
    """Those of the held-out texts, or those of all others."""
    documents: dict[str, int] = {}
    reader = Reader(gold=spec.source != "unlabelled" and not spec.standoff)
    for sentence in reader.sentences(_path(spec, data)):
        number = documents.setdefault(sentence.document, len(documents) + 1)
        if not spec.hold_out_every or (number % spec.hold_out_every == 0) == dev:
            sentence.needs = "targets" if spec.find_targets else sentence.needs
            yield sentence

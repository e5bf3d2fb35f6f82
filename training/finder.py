"""Training the finder's heads on the states of an exported shortlist, which stays as it is."""

from __future__ import annotations

import copy
import functools
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import optimize, special
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.batching import Floats
from esc_cli.engine.heads import Heads, log_odds
from esc_cli.engine.loading import Tagger
from esc_cli.engine.sense_space import Arrays
from esc_cli.engine.shortlist import Shortlist
from esc_cli.inventory.base import ADV, PARTS_OF_SPEECH, VERB, normal_lemma
from esc_cli.inventory.wordnet import wordnet
from esc_cli.pipeline.find import Find
from esc_cli.pipeline.passages import passages
from esc_cli.text.features import Words, option_features
from esc_cli.text.finder import Finder
from esc_cli.text.multiwords import Option
from esc_cli.text.tagging import CLASSES, NAME

from .data.corpus import sentences_of
from .data.spec import CorpusSpec
from .data.tagged_text import Classes, Tagged, from_senses, from_tags, with_complex_prepositions
from .teachers import chunks

_HIDDEN, _OPTION_HIDDEN = 160, 64
_BATCH_SENTENCES = 48
_EPOCHS, _RATE, _DECAY, _DROPOUT = 4, 2e-3, 0.1, 0.2
_TAGS_WEIGHT = 0.4
"""Of a corpus of Penn tags, beside one with senses."""
_RECASED = 0.03
"""The share of sentences that is shouted, that is cased as a heading, and that has no capital."""
_ALONE = 0.3
"""The share of sentences that are read without their neighbours."""


@dataclass
class Batch:
    inputs: dict[str, Tensor]
    before: Tensor
    after: Tensor
    allowed: Tensor
    """For each word, the classes that its label leaves open."""
    weights: Tensor
    places: Tensor
    options: Tensor
    right: Tensor


def read_tagged(specs: Sequence[CorpusSpec], data: Path, dev: bool) -> list[Tagged]:
    with_senses = (spec for spec in specs if spec.source == "corpus" and not spec.inventory)
    tagged = [
        one for spec in with_senses for one in from_senses(list(sentences_of(spec, data, dev)))
    ]
    seen = Counter(phrase for one in tagged for phrase in one.fixed)
    fixed = {phrase for phrase, count in seen.items() if count > 1}
    paths = (data / str(spec.path) for spec in specs if spec.source == "tags")
    return tagged + [one for path in paths for one in from_tags(path, fixed)]


def train_heads(
    shortlists: Mapping[str, Shortlist],
    tagged: list[Tagged],
    dev: list[Tagged],
    report: Callable[[str], None],
) -> Arrays:
    """Heads for each of a shortlist's graphs. The whole one gives the exit's states too."""
    batches = list(batches_of(shortlists["shortlist"], tagged))
    arrays: dict[str, Floats] = {}
    for graph, shortlist in shortlists.items():
        weights = fitted(list(map(at_exit, batches)) if graph == "exit" else batches)
        weights["calibration"] = np.array([1.0, 0.0], np.float32)
        if dev:
            chances, right = _detections(Tagger(shortlist, Heads(weights)), dev)
            weights["calibration"] = _logistic(log_odds(chances), right).astype(np.float32)
            report(
                f"{graph} finds {right.sum() / sum(map(_marked, dev)):.1%} of the marked targets"
            )
        arrays |= {f"{graph}.{name}": value for name, value in weights.items()}
    return arrays


def at_exit(batch: Batch) -> Batch:
    return replace(
        batch, inputs={"means": batch.inputs["early"], "features": batch.inputs["features"]}
    )


def batches_of(shortlist: Shortlist, tagged: list[Tagged]) -> Iterator[Batch]:
    rng, finder = random.Random(0), Finder(wordnet())
    tagged = [*tagged, *with_complex_prepositions(tagged)]
    tagged = [one for one in tagged if one.complete != {VERB} or _has_phrase(one, finder)]
    for one in tagged:
        one.sentence.isolated = rng.random() < _ALONE / 2
    labels = {id(one.sentence): one for one in tagged}
    every = list(
        passages((one.sentence for one in tagged), shortlist.encoder.encoding.passage_words)
    )
    rng.shuffle(every)
    size = max(1, _BATCH_SENTENCES * len(every) // len(tagged))
    for part in chunks(every, 64 * size):
        states, start = shortlist.word_states([passage.words for passage in part])[0], 0
        for group in chunks(part, size):
            stop = start + sum(len(passage.words) for passage in group)
            own = {name: torch.from_numpy(one[start:stop]).half() for name, one in states.items()}
            sentences = [labels[id(one)] for passage in group for one in passage.sentences]
            yield _batch(sentences, own, finder, rng)
            start = stop


def _has_phrase(tagged: Tagged, finder: Finder) -> bool:
    """A text that marks only verbs is worth reading for its phrasal ones."""
    options = finder.multiwords.options(list(map(normal_lemma, tagged.sentence.words)))
    return any(option.pos == VERB for option in options)


def _batch(
    tagged: list[Tagged], states: dict[str, Tensor], finder: Finder, rng: random.Random
) -> Batch:
    """WordNet's counts come from SemCor, so a marked word's own occurrence is taken off them."""
    words = Words([_recased(one.sentence.words, rng) for one in tagged])
    options, right = [], []
    for number, one in enumerate(tagged):
        gold = {(target.first, normal_lemma(target.lemma), target.pos) for target in one.targets}
        for option in _options(one, words.forms[number], finder):
            options.append((number, option))
            right.append((option.first, option.lemma, option.pos) in gold)
        for target in one.targets:
            if target.stop - target.first == 1 and target.pos in PARTS_OF_SPEECH:
                place = words.starts[number] + target.first, PARTS_OF_SPEECH.index(target.pos)
                words.rows[place] -= words.rows[place] > 0
    places, rows = words.options(options)
    rows[:, 0] = np.maximum(rows[:, 0] - right, 0)
    return Batch(
        states | {"features": torch.from_numpy(words.features()).half()},
        torch.from_numpy(words.before),
        torch.from_numpy(words.after),
        torch.from_numpy(np.array([_mask(classes) for one in tagged for classes in one.classes])),
        torch.tensor(
            [1.0 if one.complete else _TAGS_WEIGHT for one in tagged for _ in one.classes]
        ),
        torch.from_numpy(places),
        torch.from_numpy(option_features(rows)).float(),
        torch.tensor(right, dtype=torch.float32),
    )


@functools.cache
def _mask(classes: Classes) -> NDArray[np.bool_]:
    return np.isin(CLASSES, list(classes))


def _recased(words: list[str], rng: random.Random) -> list[str]:
    styles = dict(enumerate([str.upper, str.capitalize, str.lower]))
    style = styles.get(int(rng.random() / _RECASED))
    return list(map(style, words)) if style else words


def _options(tagged: Tagged, forms: list[str], finder: Finder) -> Iterator[Option]:
    """Those on which the labels have a verdict."""
    if not tagged.complete:
        return
    marked = {(target.first, target.lemma) for target in tagged.targets}
    for one in finder.multiwords.options(forms):
        # Annotators seldom joined a verb to a particle that stands apart, even where it belongs.
        last = not "".join(forms[one.last + 1 : one.last + 2]).isalnum()
        adverbial = last or tagged.classes[one.last] == {ADV}
        unclear = one.last >= one.stop and adverbial and (one.first, one.lemma) not in marked
        if one.pos in tagged.complete and not unclear:
            yield one
    for target in tagged.targets:
        single = target.stop - target.first == 1 and target.pos in PARTS_OF_SPEECH
        lemmas = finder.lemmatiser.of(forms[target.first], target.pos) if single else ()
        if len(lemmas) > 1 and target.lemma in lemmas:
            yield from (
                Option(one, target.pos, target.first, target.stop, target.first) for one in lemmas
            )


def fitted(batches: list[Batch]) -> dict[str, Floats]:
    """States are standardised in training, which the weights then do themselves."""
    torch.manual_seed(0)
    states = [name for name in batches[0].inputs if name != "features"]
    sample = {
        name: torch.cat([one.inputs[name] for one in batches[:20]]).float() for name in states
    }
    scales = {name: (one.mean(0), one.std(0) + 1e-4) for name, one in sample.items()}
    weights = _initial(batches[0])
    optimizer = torch.optim.AdamW(weights.values(), _RATE, weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        _RATE,
        total_steps=_EPOCHS * len(batches) + 40,
        pct_start=0.05,
        anneal_strategy="linear",
    )
    rng = random.Random(0)
    for _ in range(_EPOCHS):
        for batch in rng.sample(batches, len(batches)):
            inputs = {"features": batch.inputs["features"].float()}
            for name, (mean, spread) in scales.items():
                kept = (torch.rand(len(mean)) > _DROPOUT) / (1 - _DROPOUT)
                inputs[name] = (batch.inputs[name] - mean) * (kept / spread)
            loss = _loss(Heads(weights), batch, inputs)
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            schedule.step()
    done = {name: one.detach() for name, one in weights.items()}
    for name, (mean, spread) in scales.items():
        done[name] = done[name] / spread[:, None]
        done["features"][0] -= mean @ done[name]
    return {name: one.numpy() for name, one in done.items()}


def _initial(batch: Batch) -> dict[str, Tensor]:
    shapes = {name: (one.shape[1], _HIDDEN) for name, one in batch.inputs.items()}
    shapes |= dict.fromkeys(("own", "before", "after"), (_HIDDEN, _HIDDEN))
    shapes |= {
        "classes": (_HIDDEN, len(CLASSES)),
        "places": (batch.places.shape[1] * _HIDDEN, _OPTION_HIDDEN),
        "option": (batch.options.shape[1], _OPTION_HIDDEN),
        "odds": (_OPTION_HIDDEN, 1),
        "direct": (batch.options.shape[1], 1),
    }
    return {
        name: (torch.randn(shape) * 0.5 / shape[0] ** 0.5).requires_grad_()
        for name, shape in shapes.items()
    }


def _loss(heads: Heads, batch: Batch, inputs: dict[str, Tensor]) -> Tensor:
    hidden = heads.hidden(inputs, batch.before, batch.after)
    logits = heads.classes(hidden).float()
    surprise = logits.logsumexp(1) - logits.masked_fill(~batch.allowed, -1e4).logsumexp(1)
    odds = heads.options(hidden, batch.places, batch.options).float()
    options = functional.binary_cross_entropy_with_logits(odds, batch.right, reduction="sum")
    total: Tensor = (surprise * batch.weights).sum() + options
    return total / len(hidden)


def _marked(tagged: Tagged) -> int:
    return sum(target.pos != NAME for target in tagged.targets)


def _detections(tagger: Tagger, dev: list[Tagged]) -> tuple[Floats, Floats]:
    """For each target found on marked words: how sure the heads are, and whether they are right."""
    found = Find(wordnet(), lambda: tagger).each(copy.deepcopy(one.sentence) for one in dev)
    pairs = []
    for tagged, sentence in zip(dev, found, strict=True):
        marked = {index: one for one in tagged.targets for index in range(one.first, one.stop)}
        for target in sentence.targets:
            if gold := next(
                (marked[n] for n in range(target.first, target.stop) if n in marked), None
            ):
                same = (gold.first, gold.stop, gold.pos) == (target.first, target.stop, target.pos)
                pairs.append(
                    (
                        target.detection,
                        same and normal_lemma(gold.lemma) in (target.lemma, *target.other_lemmas),
                    )
                )
    chances, right = np.array(pairs).reshape(-1, 2).T
    return chances, right


def _logistic(odds: Floats, right: Floats) -> Floats:
    """The slope and bias, pulled a little towards no change."""

    def loss(values: Floats) -> float:
        likelihood = special.log_expit((2 * right - 1) * (values[0] * odds + values[1])).sum()
        return float((values[0] - 1) ** 2 + values[1] ** 2 - likelihood)

    return np.array(optimize.minimize(loss, np.array([1.0, 0.0])).x)

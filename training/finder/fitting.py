"""Training the finder's heads on the states of an exported shortlist, which stays as it is."""

from __future__ import annotations

import copy
import random
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch
from scipy import optimize, special

from esc_cli.engine.batching import Floats
from esc_cli.engine.heads import Heads, log_odds
from esc_cli.engine.loading import Tagger
from esc_cli.engine.sense_space import Arrays
from esc_cli.engine.shortlist import Shortlist
from esc_cli.inventory.base import VERB, normal_lemma
from esc_cli.inventory.wordnet import wordnet
from esc_cli.pipeline.find import Find
from esc_cli.pipeline.passages import passages
from esc_cli.text.finder import Finder
from esc_cli.text.tagging import NAME

from ..data.tagged_text import Tagged, with_complex_prepositions
from ..teachers import chunks
from .batches import Batch, batch_of, initial_weights, loss_of

_BATCH_SENTENCES = 48
_EPOCHS, _RATE, _DECAY, _DROPOUT = 3, 2e-3, 0.1, 0.2
_ALONE = 0.3
"""The share of sentences that are read without their neighbours."""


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
        weights = fitted(list(map(Batch.at_exit, batches)) if graph == "exit" else batches)
        weights["calibration"] = np.array([1.0, 0.0], np.float32)
        if dev:
            chances, right = _detections(Tagger(shortlist, Heads(weights)), dev)
            weights["calibration"] = _logistic(log_odds(chances), right).astype(np.float32)
            report(
                f"{graph} finds {right.sum() / sum(map(_marked, dev)):.1%} of the marked targets"
            )
        arrays |= {f"{graph}.{name}": value for name, value in weights.items()}
    return arrays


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
            yield batch_of(sentences, own, finder, rng)
            start = stop


def _has_phrase(tagged: Tagged, finder: Finder) -> bool:
    """A text that marks only verbs is worth reading for its phrasal ones."""
    options = finder.multiwords.options(list(map(normal_lemma, tagged.sentence.words)))
    return any(option.pos == VERB for option in options)


def fitted(batches: list[Batch]) -> dict[str, Floats]:
    """States are standardised in training, which the weights then do themselves."""
    torch.manual_seed(0)
    states = [name for name in batches[0].inputs if name != "features"]
    sample = {
        name: torch.cat([one.inputs[name] for one in batches[:20]]).float() for name in states
    }
    scales = {name: (one.mean(0), one.std(0) + 1e-4) for name, one in sample.items()}
    weights = initial_weights(batches[0])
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
            loss = loss_of(Heads(weights), batch, inputs) / len(batch.allowed)
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            schedule.step()
    done = {name: one.detach() for name, one in weights.items()}
    for name, (mean, spread) in scales.items():
        done[name] = done[name] / spread[:, None]
        done["features"][0] -= mean @ done[name]
    return {name: one.numpy() for name, one in done.items()}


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

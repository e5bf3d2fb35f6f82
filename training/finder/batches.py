"""Tagged sentences as the heads' inputs and answers, and the heads' loss on them."""

from __future__ import annotations

import functools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.heads import Heads
from esc_cli.inventory.base import ADV, PARTS_OF_SPEECH, normal_lemma
from esc_cli.text.features import Words, option_features
from esc_cli.text.finder import Finder
from esc_cli.text.multiwords import Option
from esc_cli.text.tagging import CLASSES

from ..data.parsed_text import verdict
from ..data.tagged_text import Classes, Tagged

_HIDDEN, _OPTION_HIDDEN = 160, 64
_RECASED = 0.03
"""The share of sentences that is shouted, that is cased as a heading, and that has no capital."""


@dataclass
class Batch:
    inputs: dict[str, Tensor]
    before: Tensor
    after: Tensor
    allowed: Tensor
    """For each word, the classes that its label leaves open."""
    places: Tensor
    options: Tensor
    right: Tensor

    def at_exit(self) -> Batch:
        inputs = {"means": self.inputs["early"], "features": self.inputs["features"]}
        return replace(self, inputs=inputs)

    def to(self, device: torch.device) -> Batch:
        tensors = {name: one.to(device) for name, one in vars(self).items() if name != "inputs"}
        return Batch({name: one.to(device) for name, one in self.inputs.items()}, **tensors)


def batch_of(
    tagged: Sequence[Tagged], states: dict[str, Tensor], finder: Finder, rng: random.Random
) -> Batch:
    """WordNet's counts come from SemCor, so a marked word's own occurrence is taken off them."""
    words = Words([_recased(one.sentence.words, rng) for one in tagged])
    options, right, counted = [], [], []
    for number, one in enumerate(tagged):
        for option, meant in _verdicts(one, words.forms[number], finder):
            options.append((number, option))
            right.append(meant)
            counted.append(meant and bool(one.complete))
        for target in one.targets:
            if target.stop - target.first == 1 and target.pos in PARTS_OF_SPEECH:
                place = words.starts[number] + target.first, PARTS_OF_SPEECH.index(target.pos)
                words.rows[place] -= words.rows[place] > 0
    places, rows = words.options(options)
    rows[:, 0] = np.maximum(rows[:, 0] - counted, 0)
    return Batch(
        states | {"features": torch.from_numpy(words.features()).half()},
        torch.from_numpy(words.before),
        torch.from_numpy(words.after),
        torch.from_numpy(np.array([_mask(classes) for one in tagged for classes in one.classes])),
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


def _verdicts(tagged: Tagged, forms: list[str], finder: Finder) -> Iterator[tuple[Option, bool]]:
    """The options of which the labels say whether they are meant."""
    gold = {(target.first, normal_lemma(target.lemma), target.pos) for target in tagged.targets}
    for one in _marked_options(tagged, forms, finder) if tagged.complete else ():
        yield one, (one.first, one.lemma, one.pos) in gold
    for one in finder.multiwords.options(forms) if tagged.parse else ():
        if (meant := verdict(one, tagged.parse)) is not None:
            yield one, meant


def _marked_options(tagged: Tagged, forms: list[str], finder: Finder) -> Iterator[Option]:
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


def initial_weights(batch: Batch) -> dict[str, Tensor]:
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


def loss_of(heads: Heads, batch: Batch, inputs: dict[str, Tensor]) -> Tensor:
    """Summed over words and options. `inputs` stand in for the batch's own."""
    hidden = heads.hidden(inputs, batch.before, batch.after)
    logits = heads.classes(hidden).float()
    surprise = logits.logsumexp(1) - logits.masked_fill(~batch.allowed, -1e4).logsumexp(1)
    odds = heads.options(hidden, batch.places, batch.options).float()
    options = functional.binary_cross_entropy_with_logits(odds, batch.right, reduction="sum")
    total: Tensor = surprise.sum() + options
    return total

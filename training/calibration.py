"""Fitting the weights of the decision rule on held-out data, which also calibrates confidence."""

from __future__ import annotations

import dataclasses
import itertools
import random
from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple, replace
from scipy import optimize, special

from esc_cli.engine.batching import Floats
from esc_cli.engine.decision import Decider, Evidence, Mask
from esc_cli.engine.settings import Calibration, Fit, Settings, Weights

from .data.corpus import Corpus
from .data.labels import Label, bare

_UNKNOWN_SAMPLE = 1000
_DOUBTED = 0.8
"""The weights for both networks are fitted at least up to this threshold, since `full` has none."""
_MISSING = 0.1
"""The share of uses whose sense an inventory is taken to lack."""
_CAUTION = 0.5
"""Pulls the weights towards their start, which matters only when there are few labels."""


def calibrated(decider: Decider, corpora: Sequence[Corpus]) -> Settings:
    """Fit `known` on the corpora whose senses the model knows, and `unknown` on the others.

    If there are no others, some of the former stand in, with their senses made bare.
    """
    sets = [labels for corpus in corpora if (labels := _fair(corpus, decider))]
    familiar = [one for one in sets if decider.knows(one[0].question.senses)]
    others = [one for one in sets if not decider.knows(one[0].question.senses)]
    known = _calibration(decider, familiar, decider.settings.known)
    # Bare senses have no counts or capitals, so those weights stay as `known` has them.
    before = decider.settings.unknown
    first = {decider.first_weights: getattr(known, decider.first_weights)}
    start = replace(before, **first) if decider.mode == "fast" else replace(known, fit=before.fit)
    unknown = _calibration(decider, others or [_bare_sample(one) for one in familiar], start)
    return replace(decider.settings, known=known, unknown=unknown)


def _fair(corpus: Corpus, decider: Decider) -> list[Label]:
    """Without the held-out labels that the prior would give away.

    For a word that training never counted, it takes the inventory's counts. WordNet's come from all
    of SemCor.
    """
    return [
        label
        for label in corpus.labels()
        if not (corpus.spec.hold_out_every and label.sense.count)
        or any(sense.id in decider.counts for sense in label.question.senses)
    ]


def _bare_sample(labels: list[Label]) -> list[Label]:
    chosen = random.Random(0).sample(range(len(labels)), min(len(labels), _UNKNOWN_SAMPLE))
    return [
        Label(label.question.among(map(bare, label.question.senses)), label.gold)
        for label in map(labels.__getitem__, sorted(chosen))
    ]


def _calibration(decider: Decider, sets: list[list[Label]], start: Calibration) -> Calibration:
    """Each set counts the same, so that a large one like the training texts does not rule."""
    labels = list(itertools.chain.from_iterable(sets))
    if not labels:
        return start
    questions = [label.question for label in labels]
    evidence = decider.evidence(questions)
    shares = np.concatenate([np.full(len(one), len(labels) / len(sets) / len(one)) for one in sets])
    gold = np.array([n in one.gold for one in labels for n in range(len(one.question.senses))])
    first = _weights(
        evidence, gold, shares, getattr(start, decider.first_weights) or start.shortlist
    )
    fitted = replace(start, **{decider.first_weights: first})
    if decider.shortlist:
        fit = {decider.first_weights: _fit(evidence, gold, shares)}
        fitted = replace(fitted, fit=start.fit | fit)
    ragged = evidence.ragged
    wide = replace(decider.settings, threshold=max(decider.settings.threshold, _DOUBTED))
    probabilities = ragged.softmax(evidence.features @ astuple(first))
    chosen = dataclasses.replace(decider, settings=wide).doubted(evidence, probabilities)
    winnable = ragged.sum((chosen & gold).astype(np.intp)) > 0
    chosen &= winnable[ragged.rows]
    if not chosen.any():
        return fitted
    reread = decider.reread(questions, evidence, chosen)
    return replace(fitted, both=_weights(reread, gold[chosen], shares[winnable], start.both))


def _weights(evidence: Evidence, gold: Mask, shares: Floats, start: Weights) -> Weights:
    """The weights under which the right senses are likeliest."""
    ragged, features, origin = evidence.ragged, evidence.features, np.array(astuple(start))

    def loss(weights: Floats) -> tuple[float, Floats]:
        probabilities = ragged.softmax(features @ weights)
        right = ragged.sum(probabilities * gold) + 1e-300
        errors = probabilities * (1 - gold / right[ragged.rows]) * shares[ragged.rows]
        moved = weights - origin
        total = _CAUTION * moved @ moved - shares @ np.log(right)
        return total, errors @ features + 2 * _CAUTION * moved

    fitted = optimize.minimize(loss, origin, jac=True, method="L-BFGS-B").x.round(4).tolist()
    return Weights(**dict(zip(Weights.__struct_fields__, fitted, strict=True)))


def _fit(evidence: Evidence, gold: Mask, shares: Floats) -> Fit:
    """Logistic regression: each word without its right senses, against without a wrong one."""
    ragged = evidence.ragged
    lots = np.where(gold, -1, np.random.default_rng(0).random(len(gold)))
    usable = ragged.max(lots) >= 0
    rows = usable[ragged.rows]
    present, missing = (evidence.select(rows & kept) for kept in (ragged.ranks(lots) > 0, ~gold))
    features = np.vstack([present.fit_features(), -missing.fit_features()])
    weights = np.concatenate([shares[usable] * (1 - _MISSING), shares[usable] * _MISSING])

    def loss(values: Floats) -> float:
        return float(_CAUTION * values @ values - weights @ special.log_expit(features @ values))

    fitted = optimize.minimize(loss, np.zeros(features.shape[1])).x.round(4).tolist()
    return Fit(**dict(zip(Fit.__struct_fields__, fitted, strict=True)))

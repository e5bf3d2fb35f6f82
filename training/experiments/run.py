"""A grid of WiC and WSD training mixes over several seeds, each scored on both tasks."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch
from msgspec import structs

from esc_cli import wic
from esc_cli.engine.decision import Decider
from esc_cli.errors import EscError, InputError
from esc_cli.io.atomic import replacing
from esc_cli.overlap import overlap, sentence_key

from ..bridge import networks, reading
from ..data.corpus import Corpus, load_corpus
from ..data.spec import CorpusSpec
from ..origin import starting_point
from ..recipe import Recipe
from ..stages import Run
from ..tasks.contrastive import ContrastiveStage
from ..tasks.labelled import f1
from ..teachers import Library
from .grid import Grid

UNTRAINED, RANDOM = "Untrained", "Random"
_LEAK = 0.01

Scores = dict[str, float]
"""Accuracy by test set."""


@dataclass
class Experiment:
    grid: Grid
    recipe: Recipe
    data: Path
    output: Path
    device: torch.device
    report: Callable[[str], None]

    def __post_init__(self) -> None:
        stage = next(iter(self.recipe.stages.values()))
        if len(self.recipe.stages) > 1 or not isinstance(stage, ContrastiveStage):
            raise EscError("an experiment needs a recipe with one stage, a contrastive one")
        self.stage = stage
        sets = self.grid.sets.items()
        self.tests = {name: self._load(one.test, True) for name, one in sets if one.test}
        self.tuning = {
            name: self._load(self.grid.sets[name].dev, True)
            for name, test in self.tests.items()
            if test.pairs
        }

    def _load(self, spec: CorpusSpec, held_out: bool = False) -> Corpus:
        return load_corpus(spec, self.data, held_out)

    def run(self) -> dict[str, list[Scores]]:
        """Each row's scores by seed. Finished runs are read, and a stopped one goes on."""
        self._warn_of_leaks()
        results: dict[str, list[Scores]] = {mix: [] for mix in self.grid.mixes}
        for seed in self.grid.seeds:
            for mix in results:
                results[mix].append(self._cell(mix, seed))
        results[UNTRAINED] = [self._cell(UNTRAINED, self.grid.seeds[0])]
        results[RANDOM] = [self._guess(random.Random(seed)) for seed in self.grid.seeds]
        return results

    def _cell(self, mix: str, seed: int) -> Scores:
        sets = [self.grid.sets[name] for name in self.grid.mixes.get(mix, ())]
        corpora, dev = tuple(one.train for one in sets), tuple(one.dev for one in sets)
        stage = structs.replace(self.stage, seed=seed, corpora=corpora, dev=dev)
        name = re.sub(r"[^\w+.-]", "", f"{mix}-{seed}")
        record = self.output / f"{name}.json"
        settings = repr(
            (stage, [one.spec for one in (*self.tests.values(), *self.tuning.values())])
        )
        if record.exists():
            saved = json.loads(record.read_text(encoding="utf-8"))
            if saved["settings"] != settings:
                raise InputError(
                    str(record), None, "it was run with other settings; choose another -o"
                )
            return dict(saved["scores"])
        if mix == UNTRAINED:
            torch.manual_seed(seed)
            network, checkpoint = starting_point(
                stage, self.recipe.card, Library(self.output, self.device)
            )
        else:
            Run(self.recipe, self.data, self.output, self.device, self.report).train(name, stage)
            checkpoint = reading.read_checkpoint(self.output / name)
            network = networks.rebuild(checkpoint)
        scores = self._score(networks.decider(checkpoint, network.to(self.device).eval().runner()))
        self.output.mkdir(parents=True, exist_ok=True)
        with replacing(record) as draft:
            draft.write_text(json.dumps({"scores": scores, "settings": settings}), encoding="utf-8")
        self.report(
            f"{name}: " + ", ".join(f"{test} {score:.3f}" for test, score in scores.items())
        )
        return scores

    def _score(self, decider: Decider) -> Scores:
        assert decider.shortlist is not None
        scores = {}
        for name, test in self.tests.items():
            if not test.pairs:
                scores[name] = f1(decider, test.labels()) / 100
                continue
            dev = self.tuning[name].pairs
            threshold = wic.best_threshold(
                wic.similarities(decider.shortlist, dev), [p.same for p in dev]
            )
            cosines = wic.similarities(decider.shortlist, test.pairs)
            scores[name] = wic.accuracy(cosines, [pair.same for pair in test.pairs], threshold)
        return scores

    def _guess(self, rng: random.Random) -> Scores:
        return {
            name: fmean(
                [pair.same == (rng.random() < 0.5) for pair in test.pairs]
                or [rng.randrange(len(one.question.senses)) in one.gold for one in test.labels()]
            )
            for name, test in self.tests.items()
        }

    def _warn_of_leaks(self) -> None:
        for name in dict.fromkeys(name for mix in self.grid.mixes.values() for name in mix):
            seen = _sentences(self._load(self.grid.sets[name].train))
            for title, test in self.tests.items():
                if (share := overlap(_sentences(test), seen)) >= _LEAK:
                    self.report(
                        f"warning: {share:.1%} of the test sentences of {title} "
                        f"are in the training data of {name}"
                    )


def _sentences(corpus: Corpus) -> set[bytes]:
    uses = [side for pair in corpus.pairs for side in (pair.first, pair.second)]
    return {sentence_key(use.words) for use in uses + [one[0].question for one in corpus.examples]}

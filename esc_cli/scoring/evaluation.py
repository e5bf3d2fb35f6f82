"""All that `esc score` finds, as one object from which every output format is made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from esc_cli import __version__
from esc_cli.errors import InputError
from esc_cli.formats.answers import read_answers
from esc_cli.formats.keys import Keys
from esc_cli.inventory.base import Inventory
from esc_cli.scoring import significance, slices
from esc_cli.scoring.coarse import Coarse
from esc_cli.scoring.instances import Instance, labelled_instances, read_instances
from esc_cli.scoring.names import in_own_ids
from esc_cli.scoring.score import Score, check_comparable, digest, percent

Result = dict[str, Any]


@dataclass
class Evaluation:
    """Scores one or two systems against `gold`. Each `add` method adds to what is reported."""

    gold_name: str
    names: list[str]
    inventory: Inventory
    decimals: int = 1
    encoding: str = "utf-8"
    instances: list[Instance] = field(default_factory=list)

    def __post_init__(self) -> None:
        files = [read_answers(name, self.encoding) for name in (self.gold_name, *self.names)]
        self.gold, *self.systems = in_own_ids(files, self.inventory)
        for name, answers in zip(self.names, self.systems, strict=True):
            check_comparable(self.gold, answers, self.gold_name, name)
        self._slices: dict[str, slices.Slices] = {}
        self._baselines: dict[str, Keys] = {}
        self._coarse: Coarse | None = None
        self._signature = {"gold": digest(files[0]), "instances": str(len(self.gold))}

    def add_corpus(self, path: str) -> None:
        self.instances = list(read_instances(path, self.gold, self.inventory, self.encoding))
        if lacking := self.gold.keys() - {instance.target.id for instance in self.instances}:
            problem = f"it lacks {len(lacking):,} of the gold ids, such as {min(lacking)}"
            raise InputError(path, None, problem)
        if sets := slices.by_test_set(self.instances):
            self._slices["test_set"] = sets
        self._slices["pos"] = slices.by_pos(self.instances)
        if any(sense.rank for instance in self.instances for sense in instance.senses):
            self._baselines["first sense"] = slices.first_senses(self.instances)
        self._signature["inventory"] = self.inventory.signature

    def add_training(self, path: str) -> None:
        seen = slices.Seen(labelled_instances(path, self.inventory, self.encoding), self.inventory)
        self._slices["training"] = seen.slices(self.instances)
        self._baselines["training MFS"] = seen.most_frequent(self.instances)
        self._signature["train"] = digest(seen.keys)

    def add_coarse(self, path: str) -> None:
        self._coarse = Coarse(path, self.inventory, self.encoding)
        self._signature |= {
            "inventory": self.inventory.signature,
            "coarse": digest(self._coarse.labels),
        }

    def result(self) -> Result:
        """The first system's figures, with `other`, `comparison` and `baselines` among them."""
        result = self._system(self.names[0], self.systems[0])
        if len(self.systems) > 1:
            result["other"] = self._system(self.names[1], self.systems[1])
            result["comparison"] = self._comparison(*self.systems)
            self._signature["bootstrap"] = f"{significance.RESAMPLES},seed={significance.SEED}"
        if self._baselines:
            result["baselines"] = [self._system(*pair) for pair in self._baselines.items()]
        parts = self._signature | {"esc": __version__}
        return result | {"signature": "|".join(f"{key}:{value}" for key, value in parts.items())}

    def _figures(self, score: Score) -> Result:
        shares = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
        figures: Result = {name: percent(share, self.decimals) for name, share in shares.items()}
        return figures | {"instances": score.instances, "answered": score.answered}

    def _system(self, name: str, answers: Keys) -> Result:
        gold = self.gold
        result: Result = {"name": "stdin" if name == "-" else name} | self._figures(
            Score.of(gold, answers)
        )
        for kind, ids in (
            ("unanswered", gold.keys() - answers),
            ("unknown", answers.keys() - gold),
        ):
            result |= {kind: len(ids), f"{kind}_examples": sorted(ids)[:3]}
        for group, parts in self._slices.items():
            result[f"by_{group}"] = {
                part: self._figures(Score.of(gold, answers, ids)) for part, ids in parts.items()
            }
        if self._coarse:
            jaccard, errors = self._coarse.error_similarity(gold, answers)
            result["coarse"] = self._figures(self._coarse.score(gold, answers))
            result["coarse"] |= {"errors": errors, "error_jaccard": jaccard and round(jaccard, 3)}
        return result

    def _comparison(self, first: Keys, second: Keys) -> Result:
        wins, losses, chance = significance.mcnemar(self.gold, first, second)
        interval = significance.bootstrap(self.gold, first, second)
        gap = Score.of(self.gold, first).f1 - Score.of(self.gold, second).f1
        return {
            "f1_difference": percent(gap, self.decimals),
            "interval_95": [percent(end, self.decimals) for end in interval],
            "only_first_right": wins,
            "only_other_right": losses,
            "mcnemar_p": float(f"{chance:.3g}"),
        }

    def errors(self) -> Iterator[list[str]]:
        """A header, then a row for each instance that the first system gets wrong, even in part."""
        yield "id left word right lemma pos gold gold_gloss answer answer_gloss".split()
        for sentence, target, _, gold in self.instances:
            answer = self.systems[0].get(target.id, set())
            if not answer or not answer <= gold:
                row = [target.id, *sentence.in_context(target, 20), target.lemma, target.pos]
                yield [*row, *self._described(gold), *self._described(answer)]

    def _described(self, keys: set[str]) -> tuple[str, str]:
        senses = filter(None, map(self.inventory.sense, sorted(keys)))
        return " ".join(sorted(keys)), " | ".join(sense.gloss for sense in senses)

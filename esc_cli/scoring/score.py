"""Precision, recall and F1 by the rules of the official scorer."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

from esc_cli.errors import EscError
from esc_cli.formats.keys import Keys


def credit(gold: set[str], answer: set[str] | None) -> Fraction | int:
    """The share of an answer's keys that are right."""
    if not answer:
        return 0
    return len(answer & gold) if len(answer) == 1 else Fraction(len(answer & gold), len(answer))


def percent(share: Fraction | float, decimals: int) -> float:
    """Rounded half up, as the official scorer does."""
    unit: int = 10**decimals
    return math.floor(Fraction(share) * 100 * unit + Fraction(1, 2)) / unit


@dataclass(frozen=True)
class Score:
    earned: Fraction
    answered: int
    instances: int

    @classmethod
    def of(cls, gold: Keys, answers: Keys, ids: Collection[str] | None = None) -> Score:
        """Over `ids`, or all of gold. Answers to other ids are ignored."""
        ids = gold if ids is None else ids
        earned = sum(credit(gold[name], answers.get(name)) for name in ids)
        return cls(Fraction(earned), sum(name in answers for name in ids), len(ids))

    @property
    def precision(self) -> Fraction:
        return self.earned / (self.answered or 1)

    @property
    def recall(self) -> Fraction:
        return self.earned / (self.instances or 1)

    @property
    def f1(self) -> Fraction:
        return 2 * self.earned / (self.answered + self.instances or 1)


def check_comparable(gold: Keys, answers: Keys, gold_name: str, name: str) -> None:
    """Files that share no id are a mistake, not a score of 0."""
    for keys, source in ((gold, gold_name), (answers, name)):
        if not keys:
            raise EscError(f"{source} holds no senses")
    if gold.keys().isdisjoint(answers):
        raise EscError(
            f"no id is in both files: {gold_name} has {next(iter(gold))!r}, "
            f"and {name} has {next(iter(answers))!r}"
        )


def digest(keys: Keys) -> str:
    """The same for files that differ only in layout and order."""
    lines = (" ".join([name, *sorted(keys[name])]) for name in sorted(keys))
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:8]

"""Scores under coarse labels, such as the domains of CSI (Lacerra et al. 2020)."""

from __future__ import annotations

import re
from statistics import fmean

from esc_cli.errors import InputError
from esc_cli.formats.keys import Keys, read_fields
from esc_cli.inventory.base import Inventory
from esc_cli.io.source import Source
from esc_cli.scoring.score import Score


class Coarse:
    """Reads lines of an id of a sense or of a synset, then its labels."""

    def __init__(self, path: str, inventory: Inventory, encoding: str = "utf-8") -> None:
        self.path, self.inventory = path, inventory
        self.labels: Keys = {}
        source = Source(path, encoding)
        for number, (name, *labels) in read_fields(source):
            if not labels:
                raise InputError(source.name, number, f"{name[:60]!r} has no label")
            if offset := re.fullmatch(r"(?:wn:)?(\d{8})-?([nvasr])", name):
                name = f"{offset[1]}-{offset[2].replace('s', 'a')}"
            self.labels.setdefault(name, set()).update(labels)

    def _of(self, keys: set[str]) -> set[str]:
        senses = filter(None, map(self.inventory.sense, keys))
        names = [*keys, *(name for s in senses for name in (s.concept, s.nltk, s.ili) if name)]
        return {label for name in names for label in self.labels.get(name, ())}

    def score(self, gold: Keys, answers: Keys) -> Score:
        """Over the instances whose gold has labels, a sense is right if it shares one with it."""
        wanted = {name: labels for name, keys in gold.items() if (labels := self._of(keys))}
        if not wanted:
            raise InputError(self.path, None, "it has no label for any gold sense")
        widened = {
            name: {key for key in answers.get(name, ()) if self._of({key}) & labels}
            for name, labels in wanted.items()
        }
        return Score.of(widened, answers)

    def error_similarity(self, gold: Keys, answers: Keys) -> tuple[float | None, int]:
        """The mean Jaccard similarity of the errors with labels on both sides, and their number."""
        errors = (
            name
            for name, keys in gold.items()
            if name in answers and keys.isdisjoint(answers[name])
        )
        pairs = ((self._of(gold[name]), self._of(answers[name])) for name in errors)
        shares = [
            len(right & given) / len(right | given) for right, given in pairs if right and given
        ]
        return (fmean(shares) if shares else None), len(shares)

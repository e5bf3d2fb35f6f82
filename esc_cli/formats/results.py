"""esc's values on a target, beside the user's own, in formats whose values are strings.

A value is esc's only if it has the shape and the company that esc gives it. Where the user has
taken one of the names, esc's value stands under that name with `esc_` before it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from esc_cli.document import Choice, Target, is_reason
from esc_cli.formats.fields import spelled, spelled_ranking
from esc_cli.inventory.base import Sense

ASIDE = "esc_"

_PROBABILITY = re.compile(r"0\.\d{3}|1\.000")


def recorded(sense_id: str, gloss: str = "") -> Sense:
    """A sense as far as a file tells it."""
    return Sense(sense_id, "", "", gloss)


def shows_ranking(target: Target, top_k: int) -> bool:
    return bool(target.ranking) and (top_k > 1 or target.kept)


class Spelling:
    """One format's names for the sense, its confidence, fit and ranking, and a reason to skip."""

    def __init__(self, names: str, separator: str) -> None:
        self.sense, *self._others = names.split()
        self._separator = separator
        self.names = frozenset([self.sense, *self._others, *(ASIDE + n for n in self._others)])

    def take(self, target: Target, values: dict[str, str]) -> None:
        """Move esc's values to the target. What is left of `values` becomes its `fields`."""
        if not values:
            return
        target.sense = values.pop(self.sense, "").strip() or None
        target.kept = bool(target.sense)
        confidence, fit, ranking, skipped = self._others
        reason = self._pop(values, skipped, True)
        target.skipped = None if target.sense else reason
        if number := self._pop(values, confidence, bool(target.sense)):
            target.confidence = float(number)
        if number := self._pop(values, fit, bool(target.sense or reason)):
            target.fit = float(number)
        if ranked := self._pop(values, ranking, bool(target.sense or reason)):
            pairs = re.findall(rf"(?s)(.*?)=(\d\.\d\d\d)(?:{self._separator}|\Z)", ranked)
            target.ranking = tuple(Choice(recorded(name), float(p)) for name, p in pairs)
        target.fields = values or None

    def give(self, target: Target, top_k: int, theirs: Mapping[str, Any]) -> dict[str, str]:
        """esc's values, under names that are not among `theirs`."""
        ours = {self.sense: target.sense} if target.sense else {}
        values = (
            spelled(target.confidence) if target.sense else "",
            spelled(target.fit),
            spelled_ranking(target, self._separator) if shows_ranking(target, top_k) else "",
            "" if target.sense else target.skipped or "",
        )
        for name, value in zip(self._others, values, strict=True):
            if name in theirs:
                if value or self._has_shape(name, str(theirs[name])):
                    ours[ASIDE + name] = value
            elif value:
                ours[name] = value
        return ours

    def _pop(self, values: dict[str, str], name: str, in_company: bool) -> str | None:
        if ASIDE + name in values:
            value = values.pop(ASIDE + name)
            return value if in_company and self._has_shape(name, value) else None
        if in_company and name in values and self._has_shape(name, values[name]):
            return values.pop(name)
        return None

    def _has_shape(self, name: str, value: str) -> bool:
        *_, ranking, skipped = self._others
        if name == skipped:
            return is_reason(value)
        if name == ranking:
            return value[-6:-5] == "=" and bool(_PROBABILITY.fullmatch(value[-5:]))
        return bool(_PROBABILITY.fullmatch(value))

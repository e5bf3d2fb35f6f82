"""Which targets `--lemma` and `--pos` ask for."""

from __future__ import annotations

from collections.abc import Iterable

from esc_cli.document import Target
from esc_cli.errors import EscError
from esc_cli.inventory.base import normal_lemma, normal_pos, without_accents


class Selection:
    """Takes lists, or strings with commas. An empty selection is false, and has all targets."""

    def __init__(self, lemmas: str | Iterable[str] = (), pos: str | Iterable[str] = ()) -> None:
        given = list(map(normal_lemma, _listed(lemmas)))
        self.lemmas = frozenset([*given, *map(without_accents, given)])
        tags = _listed(pos)
        for tag in tags:
            if not normal_pos(tag):
                raise EscError(f"no part of speech {tag!r}; choose from NOUN, VERB, ADJ and ADV")
        self._pos = frozenset(map(normal_pos, tags))

    def __bool__(self) -> bool:
        return bool(self.lemmas or self._pos)

    def __contains__(self, target: Target) -> bool:
        if self._pos and normal_pos(target.pos) not in self._pos:
            return False
        return not self.lemmas or self.has_any((target.lemma, *target.other_lemmas))

    def has_any(self, lemmas: Iterable[str]) -> bool:
        return not self.lemmas.isdisjoint(map(normal_lemma, lemmas))


def _listed(values: str | Iterable[str]) -> list[str]:
    joined = values if isinstance(values, str) else ",".join(values)
    return [part.strip() for part in joined.split(",") if part.strip()]

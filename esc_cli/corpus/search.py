"""The filter of `esc count` and `esc find`, and what it learns of the corpus on its way."""

from __future__ import annotations

import difflib
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from esc_cli.corpus.tagged import Line, Mark
from esc_cli.errors import EscError
from esc_cli.inventory.base import Inventory, Sense, normal_lemma, normal_pos


@dataclass(frozen=True)
class Filter:
    """A target must meet every condition that is given, by any one of its values."""

    lemmas: tuple[str, ...] = ()
    pos: tuple[str, ...] = ()
    senses: tuple[str, ...] = ()
    supersenses: tuple[str, ...] = ()
    under: tuple[str, ...] = ()
    min_confidence: float = 0.0
    where: tuple[tuple[str, str], ...] = ()
    """Pairs of a field and a value, which choose sentences."""

    @property
    def by_meaning(self) -> bool:
        """Whether some senses of a word may pass and others not."""
        return bool(self.senses or self.supersenses or self.under)


class Match(NamedTuple):
    """A sentence, and those of its targets that pass the filter."""

    line: Line
    hits: list[Mark]
    document: int
    """The running number of its document."""


class Search:
    """One pass of a filter over a corpus. Each sense is judged only once."""

    def __init__(self, filter: Filter, inventory: Inventory) -> None:
        self.filter, self.inventory = filter, inventory
        self.targets = self.hits = 0
        self.undefined = 0
        """How many senses neither the inventory nor the file explains."""
        self._entries: dict[str, Sense] = {}
        self._verdicts: dict[str, bool] = {}
        self._lemmas = frozenset(map(normal_lemma, filter.lemmas))
        self._pos = frozenset(map(normal_pos, filter.pos))
        self._supersenses = frozenset(name.lower() for name in filter.supersenses)
        self._ids = {sense.id for name in filter.senses for sense in inventory.resolve(name)}
        self._ids.update(filter.senses)
        self._roots = {sense.concept for name in filter.under for sense in self._known(name)}
        self._below: dict[str, bool] = dict.fromkeys(self._roots, True)
        self._own_id = functools.lru_cache(maxsize=200_000)(self._translate)
        self._where: dict[str, set[str]] = {}
        for field, value in filter.where:
            self._where.setdefault(field, set()).add(value)
        self._first: Line | None = None
        self._fields_seen: set[str] = set()
        self._tagged = False

    def matches(self, lines: Iterable[tuple[Line, bool]]) -> Iterator[Match]:
        """Every sentence that `where` admits, even with no hit, since its words count."""
        document = 0
        for line, starts_document in lines:
            document += starts_document
            self._first = self._first or line
            for mark in line.marks:
                if mark.sense:
                    self._tagged = True
                    if "%" not in mark.sense:
                        mark.sense = self._own_id(mark.sense, mark.lemma, mark.pos, mark.gloss)
            if self._where and not self._admits(line):
                continue
            hits = self._hits(line.marks)
            self.targets += len(line.marks)
            self.hits += len(hits)
            yield Match(line, hits, document)
        self._check()

    def entry(self, mark: Mark) -> Sense:
        """Of a target with a sense: the inventory's entry, or else what the file says."""
        name = mark.sense or ""
        entry = self._entries.get(name)
        if entry is None:
            # Gold files may give several sense keys, of which the first stands for all.
            entry = self.inventory.sense(name.split()[0] if "%" in name else name)
            if entry is None:
                word = normal_lemma(mark.lemma), normal_pos(mark.pos) or mark.pos
                entry = Sense(name, *word, mark.gloss or "", mark.synset, mark.supersense)
                self.undefined += not mark.gloss
            self._entries[name] = entry
        return entry

    def no_field(self, field: str) -> EscError:
        names = dict.fromkeys([*(self._first.fields() if self._first else ()), "folder", "input"])
        return EscError(f"no sentence has the field {field!r}; choose from {', '.join(names)}")

    def _hits(self, marks: list[Mark]) -> list[Mark]:
        if self._pos:
            marks = [mark for mark in marks if normal_pos(mark.pos) in self._pos]
        if self._lemmas:
            marks = [mark for mark in marks if normal_lemma(mark.lemma) in self._lemmas]
        if least := self.filter.min_confidence:
            # A sense without a confidence was given by a person.
            marks = [
                m for m in marks if m.sense and (m.confidence is None or m.confidence >= least)
            ]
        if self.filter.by_meaning:
            known = self._verdicts
            marks = [
                mark
                for mark in marks
                if mark.sense
                and (known[mark.sense] if mark.sense in known else self._judge_sense(mark))
            ]
        return marks

    def _translate(self, name: str, lemma: str, pos: str, gloss: str | None) -> str:
        """A person may have typed `bank.n.01`. A foreign gloss shows another dictionary's id."""
        sense = self.inventory.sense_of(name, lemma)
        glosses = (one.gloss for one in self.inventory.candidates(lemma, pos))
        return sense.id if sense and (not gloss or gloss in glosses) else name

    def _judge_sense(self, mark: Mark) -> bool:
        entry = self.entry(mark)
        verdict = self._verdicts[mark.sense or ""] = (
            (not self._ids or entry.id in self._ids or entry.synset in self._ids)
            and (not self._supersenses or (entry.supersense or "").lower() in self._supersenses)
            and (not self._roots or self._is_below(entry.concept))
        )
        return verdict

    def _is_below(self, concept: str) -> bool:
        """Walking up from the concepts that occur is quicker than listing all kinds of a root."""
        if concept in self._below:
            return self._below[concept]
        seen, waiting = {concept}, [concept]
        while waiting:
            for above in self.inventory.related(waiting.pop(), "hypernyms"):
                if self._below.get(above):
                    self._below[concept] = True
                    return True
                if above not in seen and above not in self._below:
                    seen.add(above)
                    waiting.append(above)
        self._below.update(dict.fromkeys(seen, False))
        return False

    def _admits(self, line: Line) -> bool:
        admitted = True
        for field, wanted in self._where.items():
            value = line.value(field)
            if value is not None:
                self._fields_seen.add(field)
            if value is not None and field in ("file", "folder"):
                admitted &= any(f"/{value}".endswith(f"/{end.strip('/')}") for end in wanted)
            else:
                admitted &= value in wanted
        return admitted

    def _known(self, name: str) -> tuple[Sense, ...]:
        senses = self.inventory.resolve(name)
        if not senses:
            raise self._no_sense(name)
        return senses

    def _no_sense(self, name: str) -> EscError:
        cure = "`esc senses WORD` lists a word's ids"
        return EscError(f"{self.inventory.name} has no sense or synset {name!r}; {cure}")

    def _check(self) -> None:
        """An empty result must not hide a misspelt name, or a file that was never tagged."""
        if not self._tagged:
            raise EscError("the input has no senses; tag it first, with esc annotate")
        if missing := sorted(self._where.keys() - self._fields_seen):
            raise self.no_field(missing[0])
        entries = self._entries.values()
        for name in self.filter.senses:
            if not self.inventory.resolve(name) and all(
                name not in (entry.id, entry.synset) for entry in entries
            ):
                raise self._no_sense(name)
        unseen = self._supersenses - {(entry.supersense or "").lower() for entry in entries}
        known = {name.lower() for name in self.inventory.supersenses()} if unseen else set()
        for name in sorted(unseen - known):
            close = difflib.get_close_matches(name, sorted(known), 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise EscError(f"{self.inventory.name} has no supersense {name!r}{hint}")

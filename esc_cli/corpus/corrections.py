"""Senses that a person put right in a concordance, laid over those of the model."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable

from esc_cli.document import REJECTED, Item, Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats.concordance import Row, read_rows
from esc_cli.formats.rows import CONTEXT_WORDS
from esc_cli.inventory.base import PARTS_OF_SPEECH, Inventory, Sense, normal_pos
from esc_cli.io.source import Source
from esc_cli.text.lemmas import senses_of

_PLACE_IN_DOCUMENT = re.compile(r"s\d+\.t\d+$")
_LETTERS_COMPARED = 20
"""On either side of a target."""

_Context = tuple[str, str, str]


class Corrections:
    """A row corrects the target with its id and its words.

    The words guard against ids that have shifted. Where only the id's document differs, as between
    a folder job and a run into one file, the row's `file` stands in for it.
    """

    def __init__(self, path: str, inventory: Inventory, encoding: str = "utf-8") -> None:
        source = Source(path, encoding)
        self._name, self._inventory = source.name, inventory
        self._rows: dict[tuple[str, _Context | None], list[Row]] = {}
        self._unmatched: dict[int, str] = {}
        self._outcomes: Counter[str] = Counter()
        for row in read_rows(source, ("id", "sense")):
            if row.cell("left") or row.cell("right"):
                context = _context(row.cell("left"), row.cell("word"), row.cell("right"))
                key: tuple[str, _Context | None] = _place(row.cell("id")), context
            else:
                key = row.cell("id"), None
            self._rows.setdefault(key, []).append(row)
            self._unmatched[row.line] = row.cell("id")
        self.signature = hashlib.sha256(repr(self._rows).encode()).hexdigest()[:16]
        self._size = len(self._unmatched)
        self._places = {place for place, _ in self._rows}

    def apply(self, items: Iterable[Item]) -> None:
        """Correct the targets of sentences that have been answered."""
        for sentence in items:
            if isinstance(sentence, Sentence):
                for target in sentence.targets:
                    if rows := self._rows_for(sentence, target):
                        self._correct(sentence, target, self._agreed(rows, target))

    def conclude(self, report: Callable[[str], None]) -> None:
        """Say what was done, once all input has been seen, and which rows met no target."""
        if self._unmatched:
            line, name = next(iter(self._unmatched.items()))
            problem = f"no target has the id {name} and this row's words"
            if len(self._unmatched) > 1:
                problem += f" ({len(self._unmatched):,} such rows of {self._size:,})"
            error = InputError(self._name, line, f"{problem}; is this the text that it came from?")
            if len(self._unmatched) == self._size:
                raise error
            report(f"Warning: {error}")
        done = ", ".join(f"{count:,} {outcome}" for outcome, count in self._outcomes.items())
        report(f"corrections: {done or 'nothing to change'}")

    def _rows_for(self, sentence: Sentence, target: Target) -> list[Row]:
        place = _place(target.id)
        if place not in self._places and target.id not in self._places:
            return []
        context = _context(*sentence.in_context(target, CONTEXT_WORDS))
        file = str(sentence.metadata.get("file", ""))
        rows = [
            row
            for row in self._rows.get((place, context), ())
            if row.cell("id") == target.id or _same_file(row.cell("file"), file)
        ]
        bare = self._rows.get((target.id, None), ())
        return rows + [row for row in bare if _letters(row.cell("word")) in ("", context[1])]

    def _agreed(self, rows: list[Row], target: Target) -> Row:
        """A target may be listed twice, as when two searches were joined, and edited only once."""
        for row in rows:
            self._unmatched.pop(row.line, None)
        edited = [row for row in rows if row.cell("sense") != (target.sense or "")]
        for row in edited[1:]:
            if row.cell("sense") != edited[0].cell("sense"):
                problem = f"line {edited[0].line} gives {target.id} another sense"
                raise InputError(self._name, row.line, problem)
        return (edited or rows)[0]

    def _correct(self, sentence: Sentence, target: Target, row: Row) -> None:
        name = row.cell("sense")
        if not name:
            if not target.sense or row.cell("skipped") not in ("", REJECTED):
                return
            outcome, target.sense, target.entry, target.skipped = REJECTED, None, None, REJECTED
        elif name == target.sense:
            if row.cell("confidence") or target.confidence is None:
                return
            outcome = "confirmed"
        else:
            sense = self._sense(row, target, sentence.in_context(target, 0)[1])
            outcome = "confirmed" if sense.id == target.sense else "changed"
            target.sense, target.entry, target.skipped = sense.id, sense, None
            if sense not in self._inventory.candidates(target.lemma, target.pos):
                target.lemma = sense.lemma
            if normal_pos(target.pos) != sense.pos:
                target.pos = sense.pos
        target.confidence = target.fit = None
        target.ranking, target.kept = (), bool(target.sense)
        self._outcomes[outcome] += 1

    def _sense(self, row: Row, target: Target, word: str) -> Sense:
        """An id of any kind, of a sense that this word can have in any part of speech."""
        name, inventory = row.cell("sense"), self._inventory
        concepts = {sense.concept for sense in inventory.resolve(name)}
        if not concepts:
            cure = f"`esc senses {target.lemma}` lists the ids"
            raise InputError(self._name, row.line, f"{inventory.name} has no {name!r}; {cure}")
        lemmas = row.cell("lemma"), target.lemma
        possible = [
            s for one in lemmas for pos in PARTS_OF_SPEECH for s in inventory.candidates(one, pos)
        ]
        possible += senses_of(word, inventory)
        fitting = [sense for sense in possible if sense.concept in concepts]
        if not fitting:
            problem = f"{name} is no sense of {word!r}; if the lemma is wrong, correct that too"
            raise InputError(self._name, row.line, problem)
        return next((sense for sense in fitting if sense.id == name), fitting[0])


def _place(target_id: str) -> str:
    match = _PLACE_IN_DOCUMENT.search(target_id)
    return match[0] if match else target_id


def _letters(text: str) -> str:
    """What no spreadsheet changes: it may respell numbers, dates, quotes and accents."""
    return re.sub("[^a-z]+", "", text.lower())


def _context(left: str, word: str, right: str) -> _Context:
    return _letters(left)[-_LETTERS_COMPARED:], _letters(word), _letters(right)[:_LETTERS_COMPARED]


def _same_file(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return bool(shorter) and f"/{longer}".endswith(f"/{shorter}")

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
from esc_cli.inventory.base import PARTS_OF_SPEECH, Inventory, Sense, normal_lemma, normal_pos
from esc_cli.io.source import Source
from esc_cli.text.lemmas import senses_of

_COLUMNS = "id left word right lemma sense confidence skipped file".split()
_PLACE_IN_DOCUMENT = re.compile(r"s\d+\.t\d+$")
_LETTERS_COMPARED = 20
"""On either side of a target."""


class Corrections:
    """A row corrects the target with its id and its words.

    The words guard against ids that have shifted. Where only the id's document differs, as between
    a folder job and a run into one file, the row's `file` stands in for it.
    """

    def __init__(self, path: str, inventory: Inventory, encoding: str = "utf-8") -> None:
        source = Source(path, encoding)
        self._name, self._inventory = source.name, inventory
        self._by_id: dict[str, list[Row]] = {}
        self._by_place: dict[tuple[str, str], dict[str, list[Row]]] = {}
        """Then by the word's letters, since every document of a file has the same places."""
        self._unmatched: dict[int, str] = {}
        self._outcomes: Counter[str] = Counter()
        digest = hashlib.sha256()
        for row in read_rows(source, ("id", "sense")):
            row = Row(row.line, {name: row.cell(name) for name in _COLUMNS}, {})
            digest.update(repr(row.cells).encode())
            self._by_id.setdefault(row.cell("id"), []).append(row)
            if row.cell("file") and row.cell("word"):
                words = self._by_place.setdefault(_place(row.cell("id"), row.cell("file")), {})
                words.setdefault(_letters(row.cell("word")), []).append(row)
            self._unmatched[row.line] = row.cell("id")
        self.signature, self._size = digest.hexdigest()[:16], len(self._unmatched)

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
        file = str(sentence.metadata.get("file", ""))
        words = self._by_place.get(_place(target.id, file), {})
        spellings = dict.fromkeys(
            [_letters(sentence.in_context(target, 0)[1]), ""] if words else ()
        )
        renamed = (row for letters in spellings for row in words.get(letters, ()))
        rows = self._by_id.get(target.id, []) + [
            row
            for row in renamed
            if row.cell("id") != target.id and _same_file(row.cell("file"), file)
        ]
        return [row for row in rows if _same_words(row, sentence, target)]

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
            if normal_lemma(target.lemma) != sense.lemma:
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


def _place(target_id: str, file: str) -> tuple[str, str]:
    """What stays of a target's id and file, whichever way its text is named to esc."""
    match = _PLACE_IN_DOCUMENT.search(target_id)
    return match[0] if match else target_id, file.rpartition("/")[2]


def _letters(text: str) -> str:
    """What no spreadsheet changes: it may respell numbers, dates, quotes and accents."""
    return re.sub("[^a-z]+", "", text.lower())


def _same_words(row: Row, sentence: Sentence, target: Target) -> bool:
    """The row may come from a format that divides words otherwise, and so shows more or fewer."""
    shown = [row.cell(column) for column in ("left", "word", "right")]
    if shown == [part.strip() for part in sentence.in_context(target, CONTEXT_WORDS)]:
        return True
    left, word, right = map(_letters, sentence.in_context(target, 4 * CONTEXT_WORDS))
    return (
        _letters(shown[1]) in ("", word)
        and left.endswith(_letters(shown[0])[-_LETTERS_COMPARED:])
        and right.startswith(_letters(shown[2])[:_LETTERS_COMPARED])
    )


def _same_file(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return f"/{longer}".endswith(f"/{shorter}")

"""Targets in formats with a row for each word: `Name=value` entries on a target's first word."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from esc_cli.document import Analysis, Sentence, Target
from esc_cli.formats.results import Spelling
from esc_cli.formats.values import as_strings
from esc_cli.inventory.base import ADJ, ADV, NOUN, VERB, normal_lemma, normal_pos

SPELLING = Spelling("Sense SenseConfidence SenseFit SenseRanking SenseSkipped", ",")
OURS = SPELLING.names | {"SenseEnd", "SenseId", "SenseLemma", "SensePos"}

_LAYOUT = frozenset(["SpaceAfter", "SpacesAfter", "SpacesBefore"])
_KEY_TYPES = {"1": NOUN, "2": VERB, "3": ADJ, "4": ADV, "5": ADJ}
_ESCAPES = {"\\": "\\\\", "|": "\\p", "\t": "\\t", "\n": "\\n", "\r": "\\r", " ": "\\s"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_SPECIAL = re.compile(r"[\\|\t\n\r]|\A | \Z")


def parse(cell: str) -> dict[str, str]:
    entries = (entry.partition("=") for entry in cell.split("|") if entry not in ("", "_"))
    return {
        name: re.sub(r"\\[\\ptnrs]", lambda escape: _UNESCAPES[escape[0]], value)
        for name, _, value in entries
    }


def spell(entries: Mapping[str, str]) -> list[str]:
    return [
        f"{name}={_SPECIAL.sub(lambda special: _ESCAPES[special[0]], value)}"
        for name, value in entries.items()
    ]


def theirs(entries: Mapping[str, str]) -> dict[str, str]:
    """The entries that are the user's fields."""
    return {name: value for name, value in entries.items() if name not in _LAYOUT}


def own_fields(target: Target) -> dict[str, str]:
    """The user's fields of a target from another format, as entries."""
    taken = (OURS - SPELLING.names) | _LAYOUT | {SPELLING.sense}
    return as_strings(target.fields, taken, lambda name: re.sub(r"[\s=|]", "_", name) or "_")


def add_target(
    sentence: Sentence, first: int, entries: Mapping[str, str], numbers: Mapping[str, int]
) -> None:
    """If the word's entries make it a target. `numbers` are the words' indices by their ids.

    Raises `ValueError` for a span that cannot be.
    """
    values = theirs(entries)
    end, name, lemma, pos = (
        values.pop(key, None) for key in ("SenseEnd", "SenseId", "SenseLemma", "SensePos")
    )
    last = first if end is None else numbers.get(end, -1)
    target = Target(name or sentence.target_id(first), "", "", first, last + 1, numbered=not name)
    SPELLING.take(target, values)
    if not (target.sense or target.skipped or name or end):
        return
    if last < first:
        raise ValueError(f"SenseEnd={end} is not the number of this word or a later one")
    if sentence.targets and first < sentence.targets[-1].stop:
        raise ValueError("this target lies within the one before it, whose SenseEnd is later")
    implied = implied_lexeme(sentence, sentence.analysis or [], target)
    target.lemma = implied[0] if lemma is None else lemma
    target.pos = implied[1] if pos is None else pos
    sentence.targets.append(target)


def implied_lexeme(
    sentence: Sentence, analysis: Sequence[Analysis], target: Target
) -> tuple[str, str]:
    """The lemma and tag that a target has unless it says otherwise: its word's or its sense's."""
    word = analysis[target.first]
    lemma, pos = word.lemma, word.pos or word.fine
    of_key, _, tail = (target.sense or "").partition("%")
    several = target.stop - target.first > 1
    if tail[:1] in _KEY_TYPES:
        if several or not lemma or of_key.startswith(f"{lemma.lower()}_"):
            lemma = of_key
        if several or not normal_pos(pos):
            pos = _KEY_TYPES[tail[0]]
    elif several:
        lemma = normal_lemma(" ".join(sentence.words[target.first : target.stop]))
    return lemma, pos


def unimplied_lexeme(
    sentence: Sentence, analysis: Sequence[Analysis], target: Target
) -> tuple[str | None, str | None]:
    """The target's lemma and tag, each only if it has to be written."""
    lemma, pos = implied_lexeme(sentence, analysis, target)
    if target.found and normal_lemma(lemma) == normal_lemma(target.lemma):
        lemma = target.lemma
    if target.found and normal_pos(pos) == target.pos:
        pos = target.pos
    return (
        None if lemma == target.lemma else target.lemma,
        None if pos == target.pos else target.pos,
    )


def needs_id(sentence: Sentence, target: Target, same_format: bool) -> bool:
    """Whether a reader would not come to the target's id by itself."""
    if same_format:
        return not target.numbered
    return bool(sentence.id_prefix) or target.id != sentence.target_id(target.first)


def entries_of(
    sentence: Sentence,
    analysis: Sequence[Analysis],
    target: Target,
    top_k: int,
    last: str,
    beside: Mapping[str, str],
    named: bool,
) -> dict[str, str]:
    """esc's entries `beside` the user's. `last` is the id of the target's last word."""
    lemma, pos = unimplied_lexeme(sentence, analysis, target)
    others = {
        "SenseEnd": last if target.stop - target.first > 1 else None,
        "SenseId": target.id if named else None,
        "SenseLemma": lemma,
        "SensePos": pos,
    }
    needed = {name: value for name, value in others.items() if value is not None}
    return SPELLING.give(target, top_k, beside) | needed


def word_analysis(sentence: Sentence) -> list[Analysis]:
    """A lemma and tag for each word of a sentence from another format, as far as they are known."""
    analysis = list(sentence.analysed() or [Analysis()] * len(sentence.words))
    for target in sentence.targets:
        if target.stop - target.first == 1 and not any(analysis[target.first]):
            analysis[target.first] = Analysis(target.lemma, target.pos)
    return [Analysis(*(_plain(part) for part in word)) for word in analysis]


def _plain(value: str) -> str:
    return "" if value == "_" else " ".join(value.split())

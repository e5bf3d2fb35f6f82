"""Word-in-Context pairs: WiC's tab-separated files, and the JSON of MCL-WiC and XL-LEXEME."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from esc_cli import limits
from esc_cli.engine.question import Question
from esc_cli.errors import EscError, InputError
from esc_cli.io.json_objects import holds_objects, objects
from esc_cli.io.source import Source
from esc_cli.text.tokens import words_around

_ANSWERS = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}


class Pair(NamedTuple):
    """Two uses of a word, and whether they have the same sense, if that is known."""

    id: str
    lemma: str
    first: Question
    second: Question
    same: bool | None = None


def usage(text: str, start: int, end: int) -> Question:
    spans, [(first, stop)] = words_around(text, [(start, end)])
    return Question([text[left:right] for left, right in spans], first, stop, ())


def marked_pair(*sentences: str) -> Pair:
    """Each sentence has its target as `<t>word</t>` or `[word]`."""
    usages = []
    for text in sentences:
        marks = list(re.finditer(r"<t>(.*?\S.*?)</t>", text)) or list(
            re.finditer(r"\[(.*?\S.*?)\]", text)
        )
        if len(marks) != 1:
            raise EscError(f"mark one word, as [word] or <t>word</t>, in: {text[:80]}")
        before, word, after = text[: marks[0].start()], marks[0][1], text[marks[0].end() :]
        usages.append(usage(before + word + after, len(before), len(before) + len(word)))
    first, second = usages
    return Pair("1", " ".join(first.words[first.first : first.stop]), first, second)


def gold_beside(path: str) -> str:
    """`dev.gold.txt` for `dev.data.txt`, and `dev.en-en.gold` for `dev.en-en.data`."""
    before, found, after = Path(path).name.rpartition(".data")
    if not found:
        raise InputError(
            path, None, "name the file of its answers, which is not NAME.gold beside it"
        )
    return str(Path(path).with_name(f"{before}.gold{after}"))


def read_pairs(path: str | Source, gold: str | None = None) -> list[Pair]:
    source = path if isinstance(path, Source) else Source(path)
    pairs: list[Pair] = []
    for line, record in _records(source):
        try:
            pair = (
                _from_line(record, len(pairs) + 1)
                if isinstance(record, str)
                else _from_object(record, len(pairs) + 1)
            )
        except ValueError as error:
            raise InputError(source.name, line, str(error)) from None
        for side in (pair.first, pair.second):
            limits.check_words(side.words, source.name, line)
        pairs.append(pair)
    if not pairs:
        raise InputError(source.name, None, "there are no pairs")
    return _answered(pairs, Source(gold)) if gold else pairs


def _records(source: Source) -> Iterator[tuple[int, Any]]:
    """Each JSON object, or else each line, with its line number."""
    return objects(source) if holds_objects(source) else source.filled_lines()


def _from_line(line: str, number: int) -> Pair:
    fields = line.strip().split("\t")
    indices = re.fullmatch(r"(\d+)-(\d+)", fields[2].strip()) if len(fields) == 5 else None
    if indices is None:
        raise ValueError("expected word, part of speech, i-j and two sentences, separated by tabs")
    usages = []
    for index, text in zip(map(int, indices.groups()), fields[3:], strict=True):
        words = text.split()
        if index >= len(words):
            raise ValueError(f"no word {index} in a sentence of {len(words)}, counting from 0")
        usages.append(Question(words, index, index + 1, ()))
    return Pair(str(number), fields[0].strip(), usages[0], usages[1])


def _from_object(record: dict[str, Any], number: int) -> Pair:
    usages = []
    for side in "12":
        text, start, end = (record.get(name + side) for name in ("sentence", "start", "end"))
        if not isinstance(text, str) or not all(str(offset).isdecimal() for offset in (start, end)):
            raise ValueError(f"expected sentence{side}, with the offsets start{side} and end{side}")
        usages.append(usage(text, int(str(start)), int(str(end))))
    return Pair(str(record.get("id", number)), str(record.get("lemma", "")), usages[0], usages[1])


def _answered(pairs: list[Pair], source: Source) -> list[Pair]:
    """Answers that carry ids are matched by them, and others by their order."""
    answers: list[tuple[int, object, bool]] = []
    line = 0
    for line, record in _records(source):
        name, tag = (
            (None, record) if isinstance(record, str) else (record.get("id"), record.get("tag"))
        )
        if (same := _ANSWERS.get(str(tag).strip().lower())) is None:
            raise InputError(source.name, line, f"expected T or F, found {str(tag)[:40]!r}")
        if len(answers) == len(pairs):
            raise InputError(source.name, line, f"more answers than the {len(pairs):,} pairs")
        answers.append((line, name, same))
    if len(answers) < len(pairs):
        raise InputError(
            source.name, line, f"it ends after {len(answers):,} answers to {len(pairs):,} pairs"
        )
    places = {pair.id: index for index, pair in enumerate(pairs)}
    pairs = list(pairs)
    for index, (line, name, same) in enumerate(answers):
        place = index if name is None or str(name) == pairs[index].id else places.get(str(name))
        if place is None or pairs[place].same is not None:
            raise InputError(source.name, line, f"no pair, or no second pair, has the id {name}")
        pairs[place] = pairs[place]._replace(same=same)
    return pairs

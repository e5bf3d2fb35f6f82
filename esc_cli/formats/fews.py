"""FEWS: a text with `<WSD>word</WSD>`, a tab, and `word.pos.N`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from esc_cli import limits
from esc_cli.document import Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats.base import Format, Options
from esc_cli.io.source import Source
from esc_cli.text.tokens import words_around


def read(source: Source, options: Options) -> Iterator[Sentence]:
    """The label gives the lemma and part of speech; only with `gold` also the sense."""
    document, gold = options.document, options.gold
    for count, (number, line) in enumerate(source.filled_lines()):
        marked, _, label = line.strip().rpartition("\t")
        before, opening, rest = marked.partition("<WSD>")
        word, closing, after = rest.partition("</WSD>")
        if not (opening and closing and word.strip() and re.fullmatch(r".+\.[^.]+\.\d+", label)):
            problem = "expected a text with <WSD>word</WSD>, a tab, and word.pos.N"
            raise InputError(source.name, number, problem)
        # Where the word is marked again, it has the same sense.
        text = before + word + re.sub(r"</?WSD>", "", after)
        spans, [(first, stop)] = words_around(text, [(len(before), len(before) + len(word))])
        words = [text[start:end] for start, end in spans]
        limits.check_words(words, source.name, number)
        lemma, pos, _ = label.rsplit(".", 2)
        name = f"{document}.s{count:03d}"
        target = Target(
            f"{name}.t000", lemma, pos, first, stop, label if gold else None, line=number
        )
        target.numbered = True
        yield Sentence(name, words, [target], document, text, spans, isolated=True)


FORMAT = Format("fews", (), re.compile(r"<WSD>[^<\r\n]+</WSD>").search, read)

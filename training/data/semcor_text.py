"""SemCor as the reader of raw text would cut it, for the tables that the reader learns from it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from esc_cli.document import Target
from esc_cli.formats.reading import Reader
from esc_cli.inventory.base import NOUN
from esc_cli.text.tokens import words_around

# SemCor gives every name one of these lemmas, which no other corpus does.
NAME_LEMMAS = frozenset(["person", "group", "location"])


class Tagged(NamedTuple):
    words: list[str]
    targets: list[tuple[int, int, Target]]
    """Each with the start and stop of its words."""
    whole: bool
    """Some texts tag only verbs, and so say nothing about other words."""


def tagged_sentences(path: str) -> Iterator[Tagged]:
    sentences = list(Reader().sentences(path))
    whole = {one.document for one in sentences for target in one.targets if target.pos == NOUN}
    for sentence in sentences:
        text, spans = sentence.layout()
        marked = [(spans[one.first][0], spans[one.stop - 1][1]) for one in sentence.targets]
        pieces, places = words_around(text, marked)
        yield Tagged(
            [text[start:end] for start, end in pieces],
            [(*place, target) for place, target in zip(places, sentence.targets, strict=True)],
            sentence.document in whole,
        )

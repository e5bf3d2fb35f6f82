"""The stream in bounded parts, each of which can be answered without the others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from esc_cli.document import Item, Markup, Pause, Sentence
from esc_cli.pipeline.passages import Passage

_FIRST_WORDS = 250
"""The first window is small, so that the first answers come at once."""
_CHARACTERS_A_WORD = 256
"""So much markup, or so much of a user's fields, counts as one word."""
_HEAVIEST_PASSAGE = 16_000
"""A passage ends once it and the markup within it count as so many words."""


def cut_windows(
    items: Iterable[Item], words: int, passage_words: int, growth: int = _FIRST_WORDS
) -> Iterator[list[Item]]:
    """Windows that grow by `growth` to about `words` words. Only a `Pause` cuts a passage short.

    They grow slowly, so that a short input still has enough of them for many workers.
    """
    window: list[Item] = []
    passage, limit, size, passage_size = Passage(passage_words), min(words, _FIRST_WORDS), 0, 0
    for item in items:
        forced = isinstance(item, Pause) or passage_size >= _HEAVIEST_PASSAGE
        if forced or (isinstance(item, Sentence) and not passage.takes(item)):
            passage, passage_size = Passage(passage_words), 0
        if window and (forced or (size >= limit and not passage.sentences)):
            yield window
            window, size, limit = [], 0, min(limit + growth, words)
        if isinstance(item, Sentence):
            passage.add(item)
            weight = 1 + len(item.words) + item.size // _CHARACTERS_A_WORD
        elif isinstance(item, Markup):
            weight = 1 + len(item.xml) // _CHARACTERS_A_WORD
        else:
            continue
        window.append(item)
        size += weight
        passage_size += weight if passage.sentences else 0
    if window:
        yield window

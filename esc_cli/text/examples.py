"""A dictionary's examples and definitions as sentences with one target."""

from __future__ import annotations

from collections.abc import Iterator

from esc_cli.inventory.base import Sense
from esc_cli.text.morphology import base_forms
from esc_cli.text.tokens import split_words

Marked = tuple[list[str], int, int]
"""Words, and where the target starts and stops."""


def example_words(sense: Sense) -> Iterator[Marked]:
    """The examples in which the sense's own lemma occurs, maybe inflected."""
    parts = split_words(sense.lemma.replace("_", " "))
    for example in sense.examples:
        words = split_words(example)
        forms = [base_forms(word.lower(), sense.pos) for word in words]
        for first in range(len(words) - len(parts) + 1):
            if all(part in forms[first + step] for step, part in enumerate(parts)):
                yield words, first, first + len(parts)
                break


def definition_words(sense: Sense) -> Marked:
    """`lemma: definition`, the form in which the shortlist reads a plain dictionary."""
    return [sense.lemma, ":", *split_words(sense.gloss)[:30]], 0, 1

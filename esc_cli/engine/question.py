"""What a model is asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from esc_cli.engine.batching import Floats
from esc_cli.inventory.base import Sense


class Question(NamedTuple):
    """Which of `senses` do `words[first:stop]` have? A passage's questions share `words`."""

    words: list[str]
    first: int
    stop: int
    senses: Sequence[Sense]
    proper: bool = False
    """A tagger takes the word for a name."""
    initial: bool = False
    """The word starts its sentence."""


Scorer = Callable[[Sequence[Question]], list[Floats]]
"""Gives a logit for each sense of each question."""

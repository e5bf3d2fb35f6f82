"""What all writers have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from esc_cli.document import Markup, Sentence


@dataclass
class Writer(ABC):
    """Turns the stream into text, a piece for each item."""

    top_k: int = 1
    """Above 1, targets are written with their ranking."""

    def begin(self) -> str:
        return ""

    @abstractmethod
    def sentence(self, sentence: Sentence) -> str: ...

    def markup(self, markup: Markup) -> str:
        return ""

    def end(self) -> str:
        return ""

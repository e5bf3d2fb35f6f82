"""What a run has done: the progress bar and the closing line."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from esc_cli.document import Item, Sentence
from esc_cli.formats.fields import printable

State = Literal["written", "done before", "left to other shards", "failed"]


class Outcome(NamedTuple):
    """What became of one file of a folder job."""

    name: str
    state: State
    error: str | None = None


@dataclass
class Tally:
    tagged: int = 0
    kept: int = 0
    unknown: int = 0
    """Kept senses that the inventory does not have."""
    example: str = ""
    skipped: Counter[str] = field(default_factory=Counter)
    started: float = field(default_factory=time.monotonic)
    on_progress: Callable[[int], object] | None = None

    @property
    def targets(self) -> int:
        return self.tagged + self.kept + self.skipped.total()

    def count(self, items: Iterable[Item]) -> None:
        before = self.targets
        for item in items:
            for target in item.targets if isinstance(item, Sentence) else ():
                if target.skipped:
                    self.skipped[target.skipped] += 1
                elif target.kept:
                    self.kept += 1
                    if not (target.entry and target.entry.lemma):
                        self.unknown += 1
                        self.example = self.example or f"{target.sense} at {target.id}"
                else:
                    self.tagged += 1
        if self.on_progress:
            self.on_progress(self.targets - before)

    def add(self, other: Tally) -> None:
        self.tagged += other.tagged
        self.kept += other.kept
        self.unknown += other.unknown
        self.example = self.example or other.example
        self.skipped += other.skipped

    def summary(self, where: str) -> str:
        seconds = time.monotonic() - self.started
        parts = [f"{self.tagged:,} tagged"] + [f"{self.kept:,} kept"] * bool(self.kept)
        if self.unknown:
            parts[-1] += f" ({self.unknown:,} not in the inventory, such as {self.example[:120]})"
        reasons = "; ".join(f"{why}: {count:,}" for why, count in self.skipped.most_common(8))
        parts.append(f"{self.skipped.total():,} skipped" + f" ({reasons})" * bool(reasons))
        speed = f"{seconds:.1f} s, {self.targets / max(seconds, 1e-3):,.0f} targets/s"
        noun = "target" if self.targets == 1 else "targets"
        return printable(f"{self.targets:,} {noun}: {', '.join(parts)}; {where}; {speed}")

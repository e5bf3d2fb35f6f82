"""A run of `esc annotate`, as plain values that can be recorded or sent to another machine."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, replace

from esc_cli.annotator import Annotator
from esc_cli.corpus.corrections import Corrections
from esc_cli.engine.settings import Mode
from esc_cli.formats import formats, page
from esc_cli.formats.base import Writer
from esc_cli.formats.reading import Reader
from esc_cli.formats.table import TableWriter
from esc_cli.machine import cores, memory
from esc_cli.pipeline.pool import Pool
from esc_cli.pipeline.selection import Selection

_FORKED_BYTES, _FRESH_BYTES = 400_000_000, 1_500_000_000
"""What to allow for a worker that shares the model, and for one with its own and maybe a GPU's."""
_WITH_FIT = ("jsonl", "tsv", "csv", "parquet")
_WORKERS_A_GPU = 4
"""Each takes some of the GPU's memory."""


@dataclass(frozen=True)
class Spec:
    format: str = "xml"
    input_format: str | None = None
    encoding: str = "utf-8"
    text_column: str | None = None
    model: str | None = None
    mode: Mode | None = None
    inventory: str | None = None
    add_senses: tuple[str, ...] = ()
    inventory_encoding: str = "utf-8"
    top_k: int | None = None
    min_confidence: float = 0.0
    redo: bool = False
    lemmas: tuple[str, ...] = ()
    pos: tuple[str, ...] = ()
    fit: bool | None = None
    corrections: str | None = None
    width: int | None = None
    """Of the terminal that a table goes to."""
    device: str = "auto"
    threads: int | None = None
    batch_tokens: int | None = None

    @property
    def ranks(self) -> int:
        return self.top_k or (page.RIVALS if self.format == "html" else 1)

    @property
    def other_inputs(self) -> list[str]:
        return [*filter(None, [self.inventory, self.corrections]), *self.add_senses]

    @property
    def _shows_analysis(self) -> bool:
        format = formats()[self.format]
        return format.analysed or format.shows_analysis

    def annotator(self) -> Annotator:
        annotator = Annotator(
            self.model,
            mode=self.mode,
            device=self.device,
            threads=self.threads,
            batch_tokens=self.batch_tokens,
            inventory=self.inventory,
            add_senses=self.add_senses,
            inventory_encoding=self.inventory_encoding,
            top_k=self.ranks,
            min_confidence=self.min_confidence,
            redo=self.redo,
            lemmas=self.lemmas,
            pos=self.pos,
            fit=self.format in _WITH_FIT if self.fit is None else self.fit,
        )
        analysed, shown = formats()[self.format].analysed, self._shows_analysis
        annotator.find.analyses = "all" if analysed else "raw text" if shown else "none"
        annotator.find.skips = not shown
        return annotator

    def pool(self) -> Pool:
        """Each thread is a process, so that Python's share of the work is divided too."""
        os.environ["TOKENIZERS_PARALLELISM"] = "false"  # Its threads would not survive a fork.
        single = replace(self, threads=1)
        annotator = single.annotator()
        on_gpu = annotator.engine.on_gpu
        forks = sys.platform == "linux" and not on_gpu  # CUDA and macOS do not allow it.
        limits = [cores(), *[_WORKERS_A_GPU * (self.device.count(",") + 1)] * on_gpu]
        if available := memory():
            limits.append(available // (_FORKED_BYTES if forks else _FRESH_BYTES) - 1)
        # A worker that cannot have the same kind of device must fail, not settle for another.
        device = self.device.replace("auto", "cuda") if on_gpu else "cpu"
        load = None if forks else replace(single, device=device).annotator
        return Pool(annotator, self.threads or min(limits), load)

    def reader(self) -> Reader:
        return Reader(
            self.input_format, self.encoding, self.text_column, trees=self._shows_analysis
        )

    def read_corrections(self, annotator: Annotator) -> Corrections | None:
        path = self.corrections
        return Corrections(path, annotator.inventory, self.encoding) if path else None

    def writer(self) -> Writer:
        if self.format == "table":
            return TableWriter(self.ranks, self.width, Selection(self.lemmas, self.pos))
        writer = formats()[self.format].writer
        assert writer
        return writer(self.ranks)

"""A run of `esc annotate`, as plain values that can be recorded or sent to another machine."""

from __future__ import annotations

from dataclasses import dataclass

from esc_cli.annotator import Annotator
from esc_cli.engine.settings import Mode
from esc_cli.formats import formats, page
from esc_cli.formats.base import Writer
from esc_cli.formats.reading import Reader


@dataclass(frozen=True)
class Spec:
    format: str = "xml"
    input_format: str | None = None
    encoding: str = "utf-8"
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
    device: str = "auto"
    threads: int | None = None
    batch_tokens: int | None = None

    @property
    def ranks(self) -> int:
        return self.top_k or (page.RIVALS if self.format == "html" else 1)

    @property
    def dictionaries(self) -> list[str]:
        return [*filter(None, [self.inventory]), *self.add_senses]

    def annotator(self) -> Annotator:
        return Annotator(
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
        )

    def reader(self) -> Reader:
        return Reader(self.input_format, self.encoding)

    def writer(self) -> Writer:
        writer = formats()[self.format].writer
        assert writer
        return writer(self.ranks)

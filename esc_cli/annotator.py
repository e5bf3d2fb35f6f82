"""The annotator: a stream of sentences in, the same stream out with senses."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import get_args

from esc_cli.document import Choice, Item, Sentence, Target
from esc_cli.engine.loading import Hardware, load_engine
from esc_cli.engine.model import Model
from esc_cli.engine.settings import Mode
from esc_cli.errors import EscError
from esc_cli.formats import text as raw_text
from esc_cli.formats.reading import Reader
from esc_cli.inventory.base import Sense, normal_lemma, normal_pos
from esc_cli.inventory.opening import File, open_inventory
from esc_cli.pipeline.find import Find
from esc_cli.pipeline.passages import passages
from esc_cli.pipeline.windows import cut_windows

NOT_IN_INVENTORY = "not in inventory"
NOT_SELECTED = "not selected"
LOW_CONFIDENCE = "low confidence"

_CPU_WINDOW_WORDS, _GPU_WINDOW_WORDS = 4_000, 128_000


class Annotator:
    """Holds a model and an inventory. The arguments are those of `esc annotate`."""

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        mode: Mode | None = None,
        device: str = "auto",
        threads: int | None = None,
        batch_tokens: int | None = None,
        inventory: str | os.PathLike[str] | None = None,
        add_senses: File | Iterable[File] = (),
        inventory_encoding: str = "utf-8",
        top_k: int = 1,
        min_confidence: float = 0.0,
        redo: bool = False,
        lemmas: Collection[str] = (),
        pos: Collection[str] = (),
    ) -> None:
        if mode not in (None, *get_args(Mode)):
            raise EscError(f"no mode {mode!r}; choose from {', '.join(get_args(Mode))}")
        if top_k < 1:
            raise EscError("top_k must be at least 1")
        self.inventory = open_inventory(inventory, add_senses, inventory_encoding)
        self.model = Model(None if model is None else os.fspath(model))
        self.engine = load_engine(self.model, mode, Hardware(device, threads, batch_tokens))
        self.top_k, self.min_confidence, self.redo = top_k, min_confidence, redo
        self._lemmas = frozenset(map(normal_lemma, [lemmas] if isinstance(lemmas, str) else lemmas))
        self._pos = frozenset(map(normal_pos, [pos] if isinstance(pos, str) else pos))
        self._find = Find(self.inventory)

    def text(self, texts: str | Iterable[str]) -> Iterator[Sentence]:
        """The sentences of a text, or of each of many, which become documents d000, d001, ..."""
        documents = enumerate([texts] if isinstance(texts, str) else texts)
        return self.sentences(
            item
            for number, text in documents
            for item in raw_text.split([text] if text else [], "text", f"d{number:03d}")
        )

    def file(
        self, path: str | os.PathLike[str], format: str | None = None, encoding: str = "utf-8"
    ) -> Iterator[Sentence]:
        """The sentences of a file in any input format."""
        return self.sentences(Reader(format, encoding).read([os.fspath(path)]))

    def sentences(self, sentences: Iterable[Item]) -> Iterator[Sentence]:
        """Fill in the targets of sentences that you have built."""
        windows = self.windows(sentences)
        return (item for window in windows for item in window if isinstance(item, Sentence))

    def windows(self, items: Iterable[Item]) -> Iterator[list[Item]]:
        """The items in order, a bounded number at a time, which are batched among themselves."""
        return map(self.answer, self.cut(items))

    def cut(self, items: Iterable[Item]) -> Iterator[list[Item]]:
        """The windows, not yet answered."""
        words = _GPU_WINDOW_WORDS if self.engine.on_gpu else _CPU_WINDOW_WORDS
        return cut_windows(items, words, self.engine.passage_words)

    def answer(self, window: list[Item]) -> list[Item]:
        """Find and settle the targets of one window, in place."""
        sentences = [self._find(item) for item in window if isinstance(item, Sentence)]
        asked, questions = [], []
        for passage in passages(sentences, self.engine.passage_words):
            for sentence in passage.sentences:
                if self._lemmas or self._pos:
                    wanted = (t for t in sentence.targets if not t.found or self._selected(t))
                    sentence.targets = list(wanted)
                for target in sentence.targets:
                    senses = self._candidates(target)
                    if len(senses) > 1:
                        asked.append(target)
                        questions.append(passage.question(sentence, target, senses))
                    elif senses:
                        self._settle(target, senses, [1.0])
        answers = self.engine.decider(questions)
        for target, question, chances in zip(asked, questions, answers, strict=True):
            self._settle(target, question.senses, chances)
        return window

    def _selected(self, target: Target) -> bool:
        lemmas = map(normal_lemma, (target.lemma, *target.other_lemmas))
        return (not self._lemmas or not self._lemmas.isdisjoint(lemmas)) and (
            not self._pos or normal_pos(target.pos) in self._pos
        )

    def _candidates(self, target: Target) -> tuple[Sense, ...]:
        """The senses to choose from. If there are none, the target is settled."""
        selected = not (self._lemmas or self._pos) or self._selected(target)
        senses = self.inventory.candidates(target.lemma, target.pos) if selected else ()
        if target.sense and not (self.redo and senses):
            target.kept, target.entry = True, self.inventory.sense(target.sense)
            return ()
        target.sense = target.confidence = target.skipped = None
        if not selected:
            target.skipped = NOT_SELECTED
        elif not senses:
            target.skipped = _why_none(target)
        for lemma in target.other_lemmas if senses else ():
            senses += self.inventory.candidates(lemma, target.pos)
        return senses

    def _settle(self, target: Target, senses: Sequence[Sense], chances: list[float]) -> None:
        confidence = max(chances)
        best = senses[chances.index(confidence)]
        if self.top_k == 1:
            target.ranking = (Choice(best, confidence),)
        else:
            order = sorted(range(len(senses)), key=chances.__getitem__, reverse=True)[: self.top_k]
            target.ranking = tuple(Choice(senses[index], chances[index]) for index in order)
        if confidence < self.min_confidence:
            target.skipped = LOW_CONFIDENCE
            return
        target.sense, target.entry, target.confidence = best.id, best, confidence
        if target.other_lemmas:
            target.lemma = best.lemma


def _why_none(target: Target) -> str:
    if not target.lemma.strip():
        return "no lemma"
    if not target.pos.strip():
        return "no part of speech"
    return NOT_IN_INVENTORY if normal_pos(target.pos) else f"unknown part of speech {target.pos}"

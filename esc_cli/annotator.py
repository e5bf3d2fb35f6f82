"""The annotator: a stream of sentences in, the same stream out with senses."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, get_args

from esc_cli import document
from esc_cli.document import Choice, Item, Sentence, Target
from esc_cli.engine.loading import Hardware, load_engine
from esc_cli.engine.model import Model
from esc_cli.engine.settings import Mode
from esc_cli.errors import EscError
from esc_cli.formats import text as raw_text
from esc_cli.formats.reading import Reader
from esc_cli.inventory.base import Sense, normal_pos
from esc_cli.inventory.opening import File, open_inventory
from esc_cli.pipeline.find import Find
from esc_cli.pipeline.given import look_up_given
from esc_cli.pipeline.passages import passages
from esc_cli.pipeline.selection import Selection
from esc_cli.pipeline.windows import cut_windows

Text = str | tuple[str, Mapping[str, Any]] | Mapping[str, Any]

_CPU_WINDOW_WORDS, _GPU_WINDOW_WORDS = 4_000, 128_000
_FAST_WINDOW_WORDS = 16_000
"""A larger window has more passages of each length to batch, but keeps the user waiting longer."""
_GPU_GROWTH = 8_000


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
        fit: bool = True,
    ) -> None:
        if mode not in (None, *get_args(Mode)):
            raise EscError(f"no mode {mode!r}; choose from {', '.join(get_args(Mode))}")
        if top_k < 1:
            raise EscError("top_k must be at least 1")
        if not 0 <= min_confidence <= 1:
            raise EscError("min_confidence must be from 0 to 1")
        self._selection = Selection(lemmas, pos)
        if not isinstance(add_senses, str | os.PathLike):
            add_senses = list(add_senses)
        self.inventory = open_inventory(inventory, add_senses, inventory_encoding)
        self.model = Model(None if model is None else os.fspath(model))
        self.engine = load_engine(self.model, mode, Hardware(device, threads, batch_tokens))
        self.top_k, self.min_confidence, self.redo = top_k, min_confidence, redo
        self.fit = fit and self.engine.decider.gives_fit
        self.find = Find(self.inventory, self.engine.tagger)
        self._again = functools.partial(
            Annotator,
            model,
            mode=mode,
            device=device,
            threads=threads,
            batch_tokens=batch_tokens,
            inventory=inventory,
            add_senses=add_senses,
            inventory_encoding=inventory_encoding,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy loads the model and the inventory for itself."""
        settings = ("top_k", "min_confidence", "redo", "fit", "_selection")
        return self._again, (), {name: getattr(self, name) for name in settings}

    def text(self, texts: Text | Iterable[Text], text_column: str = "text") -> Iterator[Sentence]:
        """The sentences of a text, or of each of many, which become documents d000, d001, ...

        A text is a string, a pair of a string and its metadata, or a mapping with `text_column`.
        """
        single = isinstance(texts, str | Mapping) or _is_pair(texts)
        documents = enumerate([texts] if single else texts)
        return self._answered(
            item for number, one in documents for item in _document(one, number, text_column)
        )

    def file(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        encoding: str = "utf-8",
        text_column: str | None = None,
    ) -> Iterator[Sentence]:
        """The sentences of a file in any input format."""
        return self._answered(Reader(format, encoding, text_column).read([os.fspath(path)]))

    def sentences(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Fill in the targets of sentences that you have built."""
        return self._answered(map(_checked, sentences))

    def _answered(self, items: Iterable[Item]) -> Iterator[Sentence]:
        windows = self.windows(items)
        return (item for window in windows for item in window if isinstance(item, Sentence))

    def windows(self, items: Iterable[Item]) -> Iterator[list[Item]]:
        """The items in order, a bounded number at a time, which are batched among themselves."""
        return map(self.answer, self.cut(items))

    def cut(self, items: Iterable[Item]) -> Iterator[list[Item]]:
        """The windows, not yet answered."""
        engine = self.engine
        if engine.on_gpu:
            return cut_windows(items, _GPU_WINDOW_WORDS, engine.passage_words, _GPU_GROWTH)
        words = _FAST_WINDOW_WORDS if engine.decider.mode == "fast" else _CPU_WINDOW_WORDS
        return cut_windows(items, words, engine.passage_words)

    def answer(self, window: list[Item]) -> list[Item]:
        """Find and settle the targets of one window, in place."""
        sentences = (item for item in window if isinstance(item, Sentence))
        read = list(passages(sentences, self.engine.passage_words))
        self.find(read, self._selection)
        asked, questions, selection = [], [], self._selection or None
        for passage in read:
            for sentence in passage.sentences:
                if selection:
                    wanted = (t for t in sentence.targets if not t.found or t in selection)
                    sentence.targets = list(wanted)
                for target in sentence.targets:
                    senses = self._candidates(target, selection is None or target in selection)
                    if len(senses) > 1 or (senses and self.fit):
                        asked.append(target)
                        questions.append(passage.question(sentence, target, senses))
                    elif senses:
                        self._settle(target, (Choice(senses[0], target.detection),), None)
        decision = self.engine.decider.decide(questions, self.fit)
        rankings = decision.rankings(questions, self.top_k, [one.detection for one in asked])
        for target, ranking, fit in itertools.zip_longest(asked, rankings, decision.fits):
            self._settle(target, ranking, fit)
        return window

    def _candidates(self, target: Target, selected: bool) -> tuple[Sense, ...]:
        """The senses to choose from. If there are none, the target is settled."""
        if target.skipped in (document.REJECTED, document.NOT_ENGLISH) and not self.redo:
            return ()
        senses = self.inventory.candidates(target.lemma, target.pos) if selected else ()
        if senses and target.skipped and self._stays_doubtful(target):
            look_up_given(target, self.inventory)
            return ()
        target.skipped, target.kept = None, bool(target.sense)
        if target.sense or target.entry:
            look_up_given(target, self.inventory)
        if not target.sense:
            _skip(
                target, None if senses else _why_none(target) if selected else document.NOT_SELECTED
            )
            target.ranking, target.fit = (), None
        elif target.confidence is not None:
            # Filters apply to the senses that esc chose in an earlier run, never to the user's.
            if not (selected or self.redo):
                _skip(target, document.NOT_SELECTED)
                target.ranking = ()
            elif target.confidence < self.min_confidence:
                _skip(target, document.LOW_CONFIDENCE)
        if (target.sense or target.skipped) and not self.redo:
            return ()
        for lemma in target.other_lemmas if senses else ():
            senses += self.inventory.candidates(lemma, target.pos)
        return senses

    def _stays_doubtful(self, target: Target) -> bool:
        """An earlier run's ranking also holds its doubt about the target, which is now marked."""
        ranked = target.skipped == document.LOW_CONFIDENCE and target.ranking and not self.redo
        return bool(ranked) and target.ranking[0].confidence < self.min_confidence

    def _settle(self, target: Target, ranking: tuple[Choice, ...], fit: float | None) -> None:
        best, confidence = ranking[0]
        if target.sense and confidence < self.min_confidence:
            return  # A sense that is redone stays until another takes its place.
        target.fit, target.ranking = fit, ranking
        if confidence < self.min_confidence:
            target.skipped = document.LOW_CONFIDENCE
            return
        target.sense, target.entry, target.confidence = best.id, best, confidence
        target.skipped, target.kept = None, False
        if target.other_lemmas:
            target.lemma = best.lemma


def _skip(target: Target, reason: str | None) -> None:
    target.sense = target.entry = target.confidence = None
    target.skipped, target.kept = reason, False


def _why_none(target: Target) -> str:
    if not target.lemma.strip():
        return document.NO_LEMMA
    if not target.pos.strip():
        return document.NO_POS
    return (
        document.NOT_IN_INVENTORY if normal_pos(target.pos) else document.UNKNOWN_POS + target.pos
    )


def _is_pair(value: object) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], Mapping)


def _document(given: Any, number: int, column: str) -> Iterator[Item]:
    text, metadata = given if _is_pair(given) else (given, {})
    if isinstance(given, Mapping):
        if column not in given:
            raise EscError(f"text {number} has no {column!r}; name its key with text_column")
        text, metadata = given[column], {key: given[key] for key in given if key != column}
    if text is None or text != text:  # A missing value is NaN in pandas.
        return
    if not isinstance(text, str):
        raise EscError(f"text {number} is of type {type(text).__name__}, not a string")
    metadata = dict(metadata)
    for item in raw_text.split([text + " "], "text", f"d{number:03d}"):
        if isinstance(item, Sentence):
            item.metadata = metadata
        yield item


def _checked(sentence: Sentence) -> Sentence:
    """A program may have built the sentence wrongly, or have changed its words since last time."""
    words, text, spans = sentence.words, sentence.text or "", sentence.spans
    if isinstance(words, str) or not all(isinstance(word, str) for word in words):
        raise EscError(f"the words of sentence {sentence.id} must be a list of strings")
    for target in sentence.targets:
        if not 0 <= target.first < target.stop <= len(words):
            span = f"words[{target.first}:{target.stop}]"
            raise EscError(f"target {target.id} is {span}, which is no part of {len(words)} words")
    if spans is not None and [text[start:end] for start, end in spans] != words:
        sentence.text = sentence.spans = sentence.offset = sentence.analysis = None
    return sentence

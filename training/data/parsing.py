"""A spaCy pipeline as the finder's teacher: its parses of plain text, kept on disk."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from esc_cli.document import Sentence
from esc_cli.engine.batching import Floats
from esc_cli.engine.locating import first_line
from esc_cli.errors import ModelError
from esc_cli.text.spelling import as_read

from ..acceleration import half_type
from ..cache import ArrayCache

_TAGS = "X ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ VERB".split()
_RELATIONS = ["", *"aux auxpass prt prep amod compound advmod acomp xcomp ROOT".split()]
_ENTITIES = ["", *"PERSON ORG PRODUCT GPE LOC FAC NORP EVENT WORK_OF_ART LAW DATE".split()]
_LONGEST = 2048
"""Words of a sentence, since the cache holds whole numbers exactly only so far."""


class Parsed(NamedTuple):
    """A word. A relation or an entity that the finder has no use for is empty."""

    pos: str
    relation: str
    entity: str
    head: int


class Parser:
    def __init__(self, name: str, cache: ArrayCache) -> None:
        self.name, self.cache = name, cache

    def __call__(self, sentences: Sequence[Sentence]) -> list[list[Parsed]]:
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index].words))
        rows = self.cache.each([_spaced(sentences[n]) for n in order], lambda one: one, self._parse)
        parses: list[list[Parsed]] = [[] for _ in sentences]
        for index, matrix in zip(order, rows, strict=True):
            parses[index] = [
                Parsed(_TAGS[pos], _RELATIONS[relation], _ENTITIES[entity], head)
                for pos, relation, entity, head in matrix.astype(int).tolist()
            ]
        return parses

    def _parse(self, sentences: list[tuple[list[str], list[bool]]]) -> list[Floats]:
        from spacy.tokens import Doc

        if max(len(words) for words, _ in sentences) > _LONGEST:
            raise ModelError(f"a sentence for {self.name} has over {_LONGEST:,} words")
        texts = (Doc(self._pipeline.vocab, *one) for one in sentences)
        return [np.array(list(map(_row, one))) for one in self._pipeline.pipe(texts, batch_size=32)]

    @functools.cached_property
    def _pipeline(self) -> Any:
        try:
            import spacy

            pipeline = spacy.load(self.name, exclude=["lemmatizer"])
        except (ImportError, OSError) as error:
            raise ModelError(f"cannot load the parser {self.name}: {first_line(error)}") from None
        half = half_type(torch.device("cpu"))
        if half and pipeline.has_pipe("transformer"):
            transformer: Any = pipeline.get_pipe("transformer")
            for shim in (shim for node in transformer.model.walk() for shim in node.shims):
                shim._model.to(half).register_forward_hook(_widen)
        return pipeline


def _spaced(sentence: Sentence) -> tuple[list[str], list[bool]]:
    """The words, and whether a space follows each."""
    spans = sentence.layout()[1]
    spaces = [left[1] < right[0] for left, right in itertools.pairwise(spans)]
    return list(map(as_read, sentence.words)), [*spaces, False]


def _row(token: Any) -> list[int]:
    values = (token.pos_, _TAGS), (token.dep_, _RELATIONS), (token.ent_type_, _ENTITIES)
    return [*(names.index(one) if one in names else 0 for one, names in values), token.head.i]


def _widen(module: Any, inputs: Any, output: Any) -> None:
    """spaCy's own layers take only float32."""
    output.all_outputs = [states.float() for states in output.all_outputs]

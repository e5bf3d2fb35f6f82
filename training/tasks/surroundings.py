"""What an inventory says about a sense beyond its definition, as fixed vectors."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from esc_cli.engine.vocabulary import Vocabulary
from esc_cli.inventory.base import Inventory, Relation, Sense

Listed = tuple[Sense, Inventory]
"""A sense, and the inventory that has it."""

PARTS = 4
_COMMON = 0.015
"""A token that occurs in this share of the entries counts half."""


class Surroundings:
    """Four unit vectors for each sense.

    Two are means of word embeddings, which cost no pass of an encoder: of the sense's own entry,
    and of all entries linked to it. Two are means of embedded definitions: of those linked to it,
    and of those above it.
    """

    def __init__(self, senses: Sequence[Listed], vocabulary: Vocabulary, words: Tensor) -> None:
        entries = [sense for sense, _ in senses]
        places = {(home, sense.concept): place for place, (sense, home) in enumerate(senses)}
        for home in dict.fromkeys(home for _, home in senses):
            for word in list(home.words()):
                for sense in home.lookup(*word):
                    if places.setdefault((home, sense.concept), len(entries)) == len(entries):
                        entries.append(sense)

        def linked(relation: Relation) -> list[list[int]]:
            return [
                [places[home, other] for other in home.related(sense.concept, relation)]
                for sense, home in senses
            ]

        texts, everything = _texts(entries, vocabulary, words), linked("any")
        self._fixed = [texts[: len(senses)], _mean(texts, everything)]
        self._defined = [
            [[row for row in rows if row < len(senses)] for rows in links]
            for links in (everything, linked("above"))
        ]
        self._vectors: Tensor | None = None

    def __call__(self, rows: Tensor, definitions: Tensor) -> Tensor:
        if self._vectors is None:
            centred = (definitions - definitions.mean(0)).cpu()
            parts = [*self._fixed, *(_mean(centred, links) for links in self._defined)]
            self._vectors = torch.cat([part.half() for part in parts], 1).to(definitions.device)
        return self._vectors[rows].float()


def _texts(senses: list[Sense], vocabulary: Vocabulary, words: Tensor) -> Tensor:
    """Synonyms, definition and examples as a bag of tokens, in which rare ones count most."""
    texts = (" ".join([*one.synonyms, one.gloss, *one.examples]) for one in senses)
    bags = [sorted(set(vocabulary.text(text.replace("_", " ")))) for text in texts]
    tokens = torch.tensor(list(itertools.chain.from_iterable(bags)))
    shares = torch.bincount(tokens, minlength=len(words)) / len(senses)
    sums = _sum((words - words.mean(0)) * (_COMMON / (_COMMON + shares))[:, None], bags)
    return functional.normalize(sums - sums.mean(0), dim=1)


def _sum(vectors: Tensor, bags: list[list[int]]) -> Tensor:
    members = torch.tensor(list(itertools.chain.from_iterable(bags)), dtype=torch.long)
    starts = torch.tensor([0, *itertools.accumulate(map(len, bags[:-1]))])
    return functional.embedding_bag(members, vectors, starts, mode="sum")


def _mean(vectors: Tensor, bags: list[list[int]]) -> Tensor:
    return functional.normalize(_sum(vectors, bags), dim=1)

"""Rebuild `esc_cli/text/word_classes.txt` from SemCor.

Run: python -m esc_cli.training.word_classes semcor.data.xml > esc_cli/text/word_classes.txt
"""

from __future__ import annotations

import itertools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from esc_cli.engine.batching import Floats
from esc_cli.inventory.base import NOUN, PARTS_OF_SPEECH, VERB
from esc_cli.text import word_classes
from esc_cli.text.tagging import claws_tags

from .data.semcor_text import NAME_LEMMAS, Tagged, tagged_sentences

_LEAST_SEEN = 3
_CAUTION = 0.7
_NEGLIGIBLE = 0.2
"""A feature none of whose weights is larger is left out."""


class Case(NamedTuple):
    features: list[str]
    possible: list[bool]
    right: int


def cases(sentences: Iterable[Tagged]) -> Iterator[Case]:
    for words, targets, whole in sentences:
        # A compound noun's class is that of its last word, and a phrasal verb's that of its first.
        classes = {
            stop - 1 if target.pos == NOUN else first: target.pos
            for first, stop, target in targets
            if whole and target.lemma not in NAME_LEMMAS
            if stop - first == 1 or target.pos in (NOUN, VERB)
        }
        forms, tags = claws_tags(words if classes else [])
        for index in word_classes.doubtful(forms, tags):
            counts, pos = dict(word_classes.usage(forms[index])), classes.get(index, "")
            if pos in counts:
                counts[pos] = max(0, counts[pos] - 1)  # WordNet has counted this very word.
                yield Case(
                    word_classes.word_features(forms[index], tags[index], counts)
                    + word_classes.context_features(forms, tags, index),
                    [one in counts for one in PARTS_OF_SPEECH],
                    PARTS_OF_SPEECH.index(pos),
                )


def fit(found: list[Case]) -> dict[str, Floats]:
    """Logistic regression among each word's possible classes."""
    seen = Counter(name for case in found for name in case.features)
    names = sorted(name for name, count in seen.items() if count >= _LEAST_SEEN)
    column = {name: index for index, name in enumerate(names)}
    rows = [[column[name] for name in case.features if name in column] for case in found]
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter(itertools.chain.from_iterable(rows), int)
    inputs = sparse.csr_array((np.ones(len(columns)), columns, starts), (len(found), len(names)))
    offsets = np.where([case.possible for case in found], 0, -1e4)
    right = np.eye(len(PARTS_OF_SPEECH))[[case.right for case in found]]

    def loss(flat: Floats) -> tuple[float, Floats]:
        chances = special.log_softmax(inputs @ flat.reshape(len(names), -1) + offsets, axis=1)
        slope = (inputs.T @ (np.exp(chances) - right)).ravel() + 2 * _CAUTION * flat
        return float(_CAUTION * flat @ flat - (chances * right).sum()), slope

    start = np.zeros(len(names) * len(PARTS_OF_SPEECH))
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150})
    weights = zip(names, best.x.reshape(len(names), -1), strict=True)
    return {name: row for name, row in weights if abs(row).max() > _NEGLIGIBLE}


def main() -> None:
    print("# Written by training/word_classes.py from SemCor:", *PARTS_OF_SPEECH)
    for name, row in fit(list(cases(tagged_sentences(sys.argv[1])))).items():
        print(name, *(f"{round(weight, 1) + 0:g}" for weight in row))


if __name__ == "__main__":
    main()

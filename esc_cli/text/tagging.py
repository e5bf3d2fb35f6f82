"""The word classes that the finder tells apart, and each word's from the heads' logits."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esc_cli.engine.batching import Floats
from esc_cli.inventory.base import ADJ, ADV, NOUN, PARTS_OF_SPEECH, VERB
from esc_cli.text.features import LOWER, PROPER, SILENT, Words
from esc_cli.text.morphology import base_forms

PROPN, NAME, AUX, PARTICLE = "PROPN", "NAME", "AUX", "PRT"

FUNCTION_CLASSES = (AUX, *"ADP DET PRON CCONJ SCONJ NUM PART INTJ PUNCT X".split())
CLASSES = (*PARTS_OF_SPEECH, PROPN, NAME, *FUNCTION_CLASSES)
"""Universal tags, but a content word has the class under which WordNet files its sense.

`PROPN` is a proper noun that WordNet has, such as Turkey, and `NAME` a person's or any other name.
"""


class Tag(NamedTuple):
    pos: str
    lemma: str | None = None
    given: bool = False
    """The input has this tag, so no other part of speech is tried."""


class Classified(NamedTuple):
    """An item for each word."""

    tags: list[Tag]
    content: list[list[float]]
    """The probability of each of `PARTS_OF_SPEECH`."""
    names: list[bool]
    """If it is a proper noun, then not one that WordNet has."""


_NOUN, _PROPN, _NAME, _FUNCTION = map(CLASSES.index, (NOUN, PROPN, NAME, FUNCTION_CLASSES[0]))
_PRON, _MAYBE_PRONOUN = CLASSES.index("PRON"), 0.1
_BEFORE_BARE = [CLASSES.index(name) for name in ("ADP", VERB, AUX)]
_CONTENT = len(PARTS_OF_SPEECH)
_DOUBT = np.array([1, 4, 4])
"""A missed target is lost, while a doubtful one shows in its confidence. So a name or a function
word must be this many times as likely as a content word."""
_SUBJECT = ("PRON", "DET", NOUN, PROPN, NAME)
_TAGS = [Tag(name) for name in CLASSES]


def classify(words: Words, logits: Floats) -> Classified:
    """First whether a word is a content word, a name or a function word, and then which."""
    logits = logits + 1e3 * np.outer(words.rows[:, SILENT], np.array(CLASSES) == "PUNCT")
    chances = np.exp(logits - logits.max(1, keepdims=True))
    chances /= chances.sum(1, keepdims=True)

    def move(chosen: NDArray[np.bool_], source: int, to: int) -> None:
        chances[chosen, to] += chances[chosen, source]
        chances[chosen, source] = 0

    lower, lacking = words.rows[:, LOWER] > 0, words.rows[:, PROPER] == 0
    move(lower & (words.rows[:, :_CONTENT].max(1) > 0), _NAME, _NOUN)
    move(lower, _PROPN, _NOUN)
    move(lacking, _PROPN, _NAME)
    # A noun that is spelled like a pronoun, as `mine` is, needs a determiner or another modifier.
    bare = np.isin(chances.argmax(1)[words.before], _BEFORE_BARE)
    move(bare & (chances[:, _PRON] >= _MAYBE_PRONOUN), _NOUN, _PRON)
    content, function = chances[:, :_CONTENT].copy(), chances[:, _FUNCTION:]
    content[:, _NOUN] += chances[:, _PROPN]
    best = content.argmax(1)
    best[(best == _NOUN) & (chances[:, _PROPN] > chances[:, _NOUN])] = _PROPN
    kinds = np.column_stack([content.sum(1), chances[:, _NAME], function.sum(1)])
    kinds = (kinds / _DOUBT).argmax(1)
    classes = np.choose(kinds, [best, np.full_like(best, _NAME), _FUNCTION + function.argmax(1)])
    names = chances[:, _NAME] >= chances[:, _PROPN]
    return Classified([_TAGS[one] for one in classes.tolist()], content.tolist(), names.tolist())


def with_inversion(tags: list[Tag], forms: list[str]) -> list[Tag]:
    """In a question, be, have or do is an auxiliary if a subject and another verb follow it.

    The heads have seen too few questions to be sure of that.
    """
    tags = list(tags)
    for index in range(len(tags) - 2) if "?" in forms[-2:] else ():
        inverted = not index or tags[index - 1].pos not in _SUBJECT or forms[index - 1][:2] == "wh"
        if inverted and tags[index].pos == VERB and tags[index + 1].pos in _SUBJECT:
            rest = (tag.pos for tag in tags[index + 1 :] if tag.pos not in (*_SUBJECT, ADJ, ADV))
            if next(rest, None) == VERB and {"be", "have", "do"} & {
                *base_forms(forms[index], VERB)
            }:
                tags[index] = Tag(AUX)
    return tags

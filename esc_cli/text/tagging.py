"""The word classes that the finder tells apart, and each word's from the heads' logits."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esc_cli.engine.batching import Floats
from esc_cli.inventory.base import ADV, NOUN, PARTS_OF_SPEECH, VERB
from esc_cli.text.features import LOWER, PERSON, PROPER, SILENT, UPPER, Words

PROPN, NAME, AUX, PARTICLE = "PROPN", "NAME", "AUX", "PRT"

FUNCTION_CLASSES = (AUX, *"ADP DET PRON CCONJ SCONJ NUM PART INTJ PUNCT X".split())
CLASSES = (*PARTS_OF_SPEECH, PROPN, NAME, *FUNCTION_CLASSES)
"""Universal tags, but a content word has the class under which WordNet files its sense.

`PROPN` is a proper noun that WordNet has, such as Turkey, and `NAME` a person's or any other name.
"""
FILED_AS = {pos: pos for pos in PARTS_OF_SPEECH} | {PROPN: NOUN, NAME: NOUN, PARTICLE: ADV}
"""The part of speech under which an inventory would have a word with this tag."""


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
_OVERRATED_NAME, _OVERRATED_FUNCTION = 16, 50
"""These divide the chance of such a class where grammar speaks against it."""
_QUANTIFIERS = frozenset("many much more most few fewer less least".split())
_MEASURING = _QUANTIFIERS | {"about", "around"}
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
    forms = list(itertools.chain.from_iterable(words.forms))
    chances[_definite_nouns(words, forms, chances), _NAME] /= _OVERRATED_NAME
    chances[_measure_words(words, forms), _FUNCTION:] /= _OVERRATED_FUNCTION
    chances /= chances.sum(1, keepdims=True)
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


def _measure_words(words: Words, forms: list[str]) -> list[int]:
    """Words with a sense that SemCor often leaves untagged: `most of them`, `around 1850`."""
    found = [index for index, form in enumerate(forms) if form in _MEASURING]
    return [n for n in found if forms[n] in _QUANTIFIERS or forms[words.after[n]][:1].isdigit()]


def _definite_nouns(words: Words, forms: list[str], chances: Floats) -> NDArray[np.intp]:
    """Common nouns with a capital that make a phrase with `the`, as in `the Department`.

    A single word that names a person, a firm or a product seldom takes the article.
    """
    named = np.flatnonzero(chances[:, _NAME] > 0.5).tolist()
    definite = (n for n in named if forms[words.before[n]] == "the" and len(forms[n]) > 2)
    index = np.array([n for n in definite if not forms[n].endswith("s")], np.intp)
    rows, after = words.rows[index], words.after[index]
    modifier = (chances[after][:, [_NOUN, _PROPN, _NAME]].sum(1) > 0.5) & (after != index)
    common = (rows[:, _NOUN] >= 0) & (rows[:, PERSON] == 0) & (rows[:, UPPER] == 0)
    return np.compress(common & ~modifier, index)

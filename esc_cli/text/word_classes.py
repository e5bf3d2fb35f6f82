"""A second opinion on whether a word is a noun, verb, adjective or adverb in WordNet's terms.

CLAWS5 calls `determined` in `they are determined to win` a verb, where WordNet files that sense
under the adjective. A linear model learned from SemCor corrects such tags.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from pathlib import Path

from esc_cli.inventory.base import ADJ, ADV, NOUN, PARTS_OF_SPEECH, VERB
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.morphology import base_forms

WEIGHTS = Path(__file__).with_name("word_classes.txt")

_CLASSES = {"NN": NOUN, "VV": VERB, "AJ": ADJ, "AV0": ADV, "OR": ADJ}


@functools.lru_cache(maxsize=128)
def word_class(claws: str) -> str | None:
    """The part of speech of a content word's tag."""
    return _CLASSES.get(claws) or _CLASSES.get(claws[:2])


@functools.lru_cache(maxsize=30_000)
def usage(form: str) -> dict[str, int]:
    """The parts of speech that a form can have, and how often WordNet has seen each tagged."""
    found: dict[str, int] = {}
    for pos in PARTS_OF_SPEECH:
        for base in base_forms(form, pos):
            if (count := wordnet().frequency(base, pos)) is not None:
                found[pos] = max(count, found.get(pos, 0))
    return found


def doubtful(forms: list[str], tags: list[str]) -> Iterator[int]:
    """The content words that WordNet has in several parts of speech."""
    pairs = enumerate(zip(forms, tags, strict=True))
    return (index for index, (form, tag) in pairs if word_class(tag) and len(usage(form)) > 1)


def word_features(form: str, tag: str, counts: dict[str, int]) -> list[str]:
    sizes = {pos: int(math.log(1 + count, 3) + 0.6) for pos, count in counts.items()}
    tagged = sizes.get(word_class(tag) or "", -1)
    leads = (f"{tag}/{pos}/lead={size - tagged}" for pos, size in sizes.items())
    seen = (f"{pos}/seen={size}" for pos, size in sizes.items())
    return [tag, f"word={form}", f"{tag}/word={form}", f"{tag}/end={form[-2:]}", *leads, *seen]


def context_features(forms: list[str], tags: list[str], index: int) -> list[str]:
    tag, form = tags[index], forms[index]
    before, word_before = (tags[index - 1], forms[index - 1]) if index else ("^", "^")
    after, later = (*tags[index + 1 : index + 3], "$", "$")[:2]
    word_after = forms[index + 1] if after != "$" else "$"
    return [
        f"{before}<{tag}",
        f"{tag}>{after}",
        f"{before[:2]}<{tag}>{after[:2]}",
        f"{tag}>{after[:2]}>{later[:2]}",
        f"word={word_before}<{tag[:2]}",
        f"{tag[:2]}>word={word_after}",
        f"{before[:2]}<word={form}",
        f"word={form}>{after[:2]}",
    ]


@functools.cache
def _weights() -> dict[str, tuple[float, ...]]:
    """Each feature's weights, in the order of `PARTS_OF_SPEECH`."""
    rows = map(str.split, WEIGHTS.read_text(encoding="utf-8").splitlines()[1:])
    return {name: tuple(map(float, values)) for name, *values in rows}


@functools.lru_cache(maxsize=30_000)
def _word_scores(form: str, tag: str) -> tuple[float, ...]:
    counts = usage(form)
    possible = tuple(0.0 if pos in counts else -math.inf for pos in PARTS_OF_SPEECH)
    return _summed(possible, word_features(form, tag, counts))


def _summed(start: tuple[float, ...], features: list[str]) -> tuple[float, ...]:
    nouns, verbs, adjectives, adverbs = start
    for noun, verb, adjective, adverb in filter(None, map(_weights().get, features)):
        nouns, verbs = nouns + noun, verbs + verb
        adjectives, adverbs = adjectives + adjective, adverbs + adverb
    return nouns, verbs, adjectives, adverbs


def corrected(forms: list[str], tags: list[str]) -> list[str]:
    """The CLAWS5 tags of these lower-case words, changed where another class is likelier."""
    result = list(tags)
    for index in doubtful(forms, tags):
        form = forms[index]
        scores = _summed(_word_scores(form, tags[index]), context_features(forms, tags, index))
        pos = PARTS_OF_SPEECH[scores.index(max(scores))]
        if pos != word_class(tags[index]):
            result[index] = _claws(form, pos)
    return result


def _claws(form: str, pos: str) -> str:
    if pos == NOUN:
        return "NN2" if form.endswith("s") else "NN1"
    if pos == VERB:
        return {"g": "VVG", "s": "VVZ", "d": "VVN", "n": "VVN"}.get(form[-1], "VVB")
    return "AJ0" if pos == ADJ else "AV0"

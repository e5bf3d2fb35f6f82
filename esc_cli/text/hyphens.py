"""Hyphenated words that a writer has put together for the occasion, such as `cancer-causing`."""

from __future__ import annotations

import bisect
import functools
import itertools
import re

from esc_cli.inventory.base import NOUN, normal_lemma, without_accents
from esc_cli.text.language import is_english
from esc_cli.text.morphology import base_forms
from esc_cli.text.spelling import is_word, plain
from esc_cli.text.tokens import Span

_HYPHEN = re.compile(r"[-‐‑]\s*")
_MOST_PARTS = 8
# Many of these are also words, with other meanings.
_PREFIXES = frozenset(
    """agro ante anti arch auto bi bio co counter cross cyber de eco ex extra hyper inter intra
    macro mega meta micro mid mini mis multi neo non over pan para peri post pre pro pseudo quasi
    re semi sub super trans tri ultra un under uni vice""".split()
)
_SHORT_WORDS = frozenset("an as at by in no on so up us".split())
_SUFFIXES = frozenset(
    """esque fest fold gate ish less most wise
    in ins on ons off offs out outs up ups down downs over overs""".split()
)


def divided(text: str, spans: list[Span]) -> list[Span]:
    """The words of `text`, with those that WordNet lacks cut at their hyphens.

    No other inventory has a say, so that a word's number is the same with each.
    """
    words: list[Span] = []
    done = 0
    for hyphen in _HYPHEN.finditer(text):
        index = bisect.bisect_left(spans, (hyphen.start(),)) - 1
        if index >= done and hyphen.end() < spans[index][1]:
            start, end = spans[index]
            words += spans[done:index]
            words += ((start + left, start + right) for left, right in _pieces(text[start:end]))
            done = index + 1
    return words + spans[done:]


@functools.lru_cache(maxsize=10_000)
def _pieces(word: str) -> list[Span]:
    spans = _parts(word)
    parts = [without_accents(plain(word[start:end])) for start, end in spans]
    if len(parts) > _MOST_PARTS or not _are_words(parts):
        return [(0, len(word))]
    forms, pieces, first = list(map(normal_lemma, parts)), [], 0
    while first < len(forms):
        stops = range(len(forms), first + 1, -1)
        stop = next((one for one in stops if _is_entry(forms, first, one)), first + 1)
        while stop < len(forms) and _is_bound(forms, stop):
            stop += 1
        end = spans[stop - 1][1]
        pieces += [(spans[first][0], end), (end, end + 1)]
        first = stop
    return pieces[:-1]


def _parts(word: str) -> list[Span]:
    """A hyphen that only breaks a word at the end of a line parts nothing."""
    edges = [0, *(edge for one in _HYPHEN.finditer(word) for edge in one.span()), len(word)]
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    parts = spans[:1]
    for before, (start, end) in itertools.pairwise(spans):
        broken = "-" not in plain(word[before[0] : end])
        parts.append((parts.pop()[0] if broken else start, end))
    return parts


def _are_words(parts: list[str]) -> bool:
    """Not a foreign phrase or an address, nor a name such as `Wal-Mart`."""
    if not all(map(str.isalnum, parts)):
        return False
    letters = [part for part in parts if part.isalpha()]
    known = [part for part in letters if is_word(part.lower()) and len(part) > 2]
    others = [part for part in letters if not _is_word_or_affix(part.lower())]
    if any(map(str.islower, others)):
        return False
    return any(map(str.islower, known)) if others else bool(known)


def _is_word_or_affix(form: str) -> bool:
    return is_english(form) or form in _PREFIXES or form in _SUFFIXES


def _is_bound(forms: list[str], index: int) -> bool:
    """To the part before it: `non-toxic`, `p-value`, `at-risk`, `dial-up`."""
    left, right = forms[index - 1 : index + 1]
    letter = any(len(one) == 1 and one.isalpha() for one in (left, right))
    prefix = left in _PREFIXES or (index == 1 and left in _SHORT_WORDS)
    return letter or prefix or (right in _SUFFIXES and index == len(forms) - 1)


def _is_entry(forms: list[str], first: int, stop: int) -> bool:
    """All the word, or a part as in `high-school-age`. Short words make entries by chance."""
    head, *rest = forms[first:stop]
    if stop - first < len(forms) and min(len(head), len(rest[-1])) <= 3:
        return False
    hyphenated = ["-".join([base, *rest]) for base in base_forms(head, NOUN)]  # `mothers-in-law`
    return any(map(is_word, [*hyphenated, "_".join([head, *rest]), "".join([head, *rest])]))

"""Words of running text, cut as the Penn Treebank and the training corpora cut them."""

from __future__ import annotations

import re

Span = tuple[int, int]

_LETTER = r"[\w\u0300-\u036f\u00ad]"
_CLITIC = rf"(?:n['’]t|['’](?:s|re|ve|ll|d|m))(?!{_LETTER})"
_WORD = re.compile(
    rf"""
      (?:https?://|www\.)\S*[\w/]
    | (?:[^\W\d_]\.){{2,}}
    | (?-i:Mrs?|Ms|Dr|Prof|Rev|Sen|Rep|Gov|Gen|St|Jr|Sr|Inc|Corp|Co|Ltd|vs)\.
    | \d+(?:[.,:]\d+)+
    | can(?=not\b)
    | {_CLITIC}
    | {_LETTER}+?(?=n['’]t\b)
    | {_LETTER}+(?:(?!{_CLITIC})[-‐‑&'’]{_LETTER}+)*
    | --+ | \.\.+ | `` | '' | \S
    """,
    re.VERBOSE | re.IGNORECASE,
)


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)


def words_around(text: str, marked: list[Span]) -> tuple[list[Span], list[Span]]:
    """Word spans that respect the sorted `marked` spans, and the words of each of those."""
    spans: list[Span] = []
    places, done = [], 0

    def cut(start: int, end: int) -> None:
        spans.extend((start + left, start + right) for left, right in word_spans(text[start:end]))

    for start, end in marked:
        if not 0 <= start <= end <= len(text) or text[start:end].isspace():
            raise ValueError(f"characters {start} to {end} are no word of a text of {len(text)}")
        if start < done:
            raise ValueError(f"the target at character {start} overlaps the one before it")
        cut(done, start)
        first = len(spans)
        cut(start, end)
        if start == end:  # XML can mark an empty word.
            spans.append((start, end))
        places.append((first, len(spans)))
        done = end
    cut(done, len(text))
    return spans, places

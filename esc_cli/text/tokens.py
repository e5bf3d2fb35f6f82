"""Words of running text, cut as the Penn Treebank and the training corpora cut them."""

from __future__ import annotations

import re

Span = tuple[int, int]

HYPHENS = frozenset("-‐‑")
_LETTER = r"[^\W_]"
_CLITIC = rf"(?:n't|'(?:s|re|ve|ll|d|m))(?!{_LETTER})"
# After a full stop with no space, these start a sentence and do not end a file's name.
_OPENERS = "a|i|it|is|in|if|he|we|so|my|the|and|but|she|you|then|they|this|that|what|when"
# The first two lines only save time.
_WORD = re.compile(
    rf"""
    (?=\S) (?:
      (?!cannot)[a-z]++(?=[,;]?(?!\S)) | [,;()"]
    | (?:https?://|www\.)\S*{_LETTER}/?
    | (?:{_LETTER}[\w.+-]{{0,63}})?@{_LETTER}(?:[\w.-]*{_LETTER})?
    | (?<!\S)~?(?:/\.?\w[\w.-]*){{2,}}(?<!\.)/?
    | (?:[^\W\d_]\.){{2,}}
    | (?-i:Mrs?|Ms|Dr|Prof|Rev|Sen|Rep|Gov|Gen|St|Jr|Sr|Inc|Corp|Co|Ltd|vs)\.
    | \d+(?:[.,:]\d+)+
    | {_LETTER}[\w-]{{1,63}}+(?:\.[\w-]{{1,63}}){{0,4}}
      \.(?!(?:{_OPENERS})\b)(?-i:[a-z][a-z\d]{{1,3}})(?![\w'])
    | can(?=not\b)
    | {_CLITIC}
    | {_LETTER}+?(?=n't(?!{_LETTER}))
    | {_LETTER}+(?:(?!{_CLITIC})(?:[-‐‑&']|_+){_LETTER}+)*
    | --+ | \.\.+ | `` | '' | _+ | \*+ | \S
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)

_MARK = re.compile("[\u0300-\u036f\u00ad]")
_APOSTROPHE = re.compile(rf"[’´`ʼ′](?:(?<={_LETTER}.)(?={_LETTER})|(?=(?:s|re|ve|ll|d|m)\b)(?<=’))")
LINE_END_HYPHEN = r"[-‐\u00ad](?<=[^\W\d_].)[ \t]{0,20}(?:\r\n?|\n)[ \t]{0,80}"
_BROKEN_WORD = re.compile(rf"{LINE_END_HYPHEN}(?=[^\W\d_])(?!(?:and|or|to)\s)")


def _masked(text: str, by_line: bool) -> str:
    """As long as the text, with letters or `'` for all else that may stand within a word."""
    if not by_line and ("\n" in text or "\r" in text):
        text = _BROKEN_WORD.sub(lambda gap: "-" + "x" * (len(gap[0]) - 1), text)
    if not text.isascii():
        text = _MARK.sub("x", text)
    return text if text.isascii() and "`" not in text else _APOSTROPHE.sub("'", text)


def word_spans(text: str, by_line: bool = False) -> list[Span]:
    """A word goes on after a hyphen at the end of a line, unless each line stands alone."""
    return [match.span() for match in _WORD.finditer(_masked(text, by_line))]


def split_words(text: str) -> list[str]:
    return [text[start:end] for start, end in word_spans(text)]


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

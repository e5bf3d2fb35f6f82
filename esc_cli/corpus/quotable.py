"""How well a sentence would serve a dictionary as an example, after Kilgarriff's GDEX."""

from __future__ import annotations

import re

_SHORTEST, _LONGEST = 8, 22
"""In words. Outside this range the score falls off gradually."""

_WHOLE = re.compile(r"""["“‘']?[A-Z].*[.?!]["”’']?""", re.DOTALL)
_LEANS_BACK = re.compile(
    r"\W*(?:And|But|Or|So|Yet|Then|Thus|However|Also|This|That|These|Those|Such|It|They)\b"
)
_MARKS = r"][(){}<>|\\/_*#@=^~;"
# A pattern that starts with one class of characters is searched several times as fast.
_CLUTTER = re.compile(
    rf"""[{_MARKS}hw\dA-Z.-](?:
        (?<=h)ttps?: | (?<=w)ww\. | (?<=[{_MARKS}]) | (?<=\d)\d*
        | (?<=\b[A-Z])[A-Z]+\b | (?<=-)- | (?<=\.)\.
    )""",
    re.VERBOSE,
)
_NAME = re.compile(r" [A-Z](?<=[a-z,] .)[a-z]")
_HARD_LETTERS = 11
_HARD_WORD = re.compile(rf"[^\W\d]{{{_HARD_LETTERS},}}")


def quotability(text: str) -> float:
    """From 0 to 1: highest for a short, whole sentence of plain words that stands alone."""
    pieces = text.split()
    text = " ".join(pieces)
    words = len([piece for piece in pieces if len(piece) > 1 or piece.isalpha()])
    score = min(1.0, words / _SHORTEST, _LONGEST / max(words, 1)) ** 2
    if not _WHOLE.fullmatch(text):
        score *= 0.2
    if text.count('"') % 2 or text.count("“") != text.count("”"):
        score *= 0.5
    if _LEANS_BACK.match(text):
        score *= 0.7
    score *= 0.7 ** len(_CLUTTER.findall(text))
    long = " ".join([piece for piece in pieces if len(piece) >= _HARD_LETTERS])
    return score * 0.9 ** (len(_NAME.findall(text)) + len(_HARD_WORD.findall(long)))

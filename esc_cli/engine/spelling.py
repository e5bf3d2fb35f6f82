"""Words back to running text, as a pretrained encoder saw it."""

from __future__ import annotations

from collections.abc import Sequence

# Corpora escape brackets and quotes in several ways; a model should see one.
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES |= {"``": '"', "''": '"', "`": "'"}
_TYPOGRAPHY = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "_": " ", "—": "--"})

_CLOSING = frozenset(", . ; : ! ? ) ] } % ... ' 's 're 've 'll 'd 'm".split())
_OPENING = frozenset("( [ { $".split())
_OPENING_QUOTES = frozenset(["``", "`", "“", "‘"])
_CLOSING_QUOTES = frozenset(["''", "”"])


def tidied(word: str) -> str:
    """A word with plain brackets, quotes and dashes."""
    return " ".join(_ESCAPES.get(word.upper(), word).translate(_TYPOGRAPHY).split())


def natural(words: Sequence[str]) -> list[str]:
    """Each word with the space before it, if a writer would have left one.

    It is rebuilt from the words alone, so that tokenised and raw text are read alike.
    """
    pieces: list[str] = []
    joined = quoted = False
    for word in words:
        piece = tidied(word)
        opens, closes = word in _OPENING_QUOTES, word in _CLOSING_QUOTES
        if piece == '"':
            opens = opens or not (closes or quoted)
            closes, quoted = not opens, opens
        if piece.lower() == "n't" and pieces:  # `do n't` is `don` and `'t` to a tokenizer.
            pieces[-1] += piece[0]
            piece, closes = piece[1:], True
        closes = closes or (piece.lower() in _CLOSING and not opens)
        pieces.append(piece if joined or closes else f" {piece}")
        joined = opens or piece in _OPENING
    return pieces

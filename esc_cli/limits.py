"""Sizes past which input is refused. Each is far above what real corpora have."""

from __future__ import annotations

from esc_cli.errors import InputError

MAX_WORD_CHARACTERS = 100_000
MAX_SENTENCE_WORDS = 100_000
MAX_LINE_CHARACTERS = 10_000_000
"""For formats with a record on each line. Raw text may be one line of any length."""
MAX_XML_DEPTH = 100
MAX_XML_ATTRIBUTES = 1_000
MAX_XML_OUTSIDE = 10_000
"""Comments and processing instructions before or after the root."""


def check_words(words: list[str], source: str, line: int | None) -> None:
    """Refuse a sentence that is too long, or has a word that is."""
    if len(words) > MAX_SENTENCE_WORDS:
        raise too_many_words(source, line)
    if max(map(len, words), default=0) > MAX_WORD_CHARACTERS:
        raise too_long_word(source, line)


def too_many_words(source: str, line: int | None) -> InputError:
    return InputError(source, line, f"a sentence has more than {MAX_SENTENCE_WORDS:,} words")


def too_long_word(source: str, line: int | None) -> InputError:
    return InputError(source, line, f"a word has more than {MAX_WORD_CHARACTERS:,} characters")

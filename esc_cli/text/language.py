"""Whether a sentence is English."""

from __future__ import annotations

from collections.abc import Callable

from esc_cli.inventory.base import without_accents
from esc_cli.text.spelling import frequency, is_word

# Function words, which WordNet leaves out. The first are rare in other languages.
_TELLING = frozenset(
    """the and of to that this these those with you your it its they them their she his him what
    which who when where why how from would could should can if or but not n't is are were be been
    have has does did my our""".split()
)
_OTHERS = frozenset(
    """i me we us he her hers ours yours theirs for into onto upon without than since until unless
    because although whether whose whom nor shall ought else among against during toward towards
    anyone anybody anything everyone everybody everything something others myself yourself himself
    herself itself ourselves themselves""".split()
)
_LEAST_SHARE = 0.4


def is_english(form: str) -> bool:
    """A function word, or one that WordNet has."""
    return form in _TELLING or form in _OTHERS or is_word(form)


def _is_usual(form: str) -> bool:
    """Any short string is some abbreviation in WordNet, so it must also have been seen in use."""
    count = frequency(form)
    return count is not None and (count > 0 or len(form) > 4)


def is_foreign(words: list[str], forms: list[str], in_inventory: Callable[[str], bool]) -> bool:
    """With no telling English word, and many that are unknown though they are not names."""
    if not _TELLING.isdisjoint(forms):
        return False
    known = unknown = absent = 0
    for word, form in zip(words, forms, strict=True):
        if len(form) < 2 or not form.isalpha():
            continue
        if form in _OTHERS or _is_usual(without_accents(form)) or in_inventory(form):
            known += 1
        elif word.islower():
            unknown, absent = unknown + 1, absent + (frequency(form) is None)
    return (absent > 1 or unknown > 2) and unknown >= _LEAST_SHARE * (known + unknown)

"""What the spelling, the input's tags and the inventory say of an option, beside the heads."""

from __future__ import annotations

import functools

from esc_cli.inventory.base import NOUN, VERB, Inventory, without_accents
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.choosing import Tagged
from esc_cli.text.language import is_english
from esc_cli.text.multiwords import Option
from esc_cli.text.tagging import FILED_AS

_EVIDENT, _CERTAIN = 3.5, 16


def is_possible(phrase: Option, tagged: Tagged) -> bool:
    """Whether no dash parts the words, and the input's tags let them be one word of this class."""
    spans = tagged.sentence.spans
    for index in range(phrase.first + 1, phrase.stop):
        if tagged.forms[index] == "-" and (not spans or spans[index - 1][1] < spans[index][0]):
            return False
    given = [tag.pos for tag in tagged.tags[phrase.first : phrase.stop] if tag.given]
    if len(given) < phrase.stop - phrase.first:
        return True
    if phrase.pos == NOUN:
        return any(FILED_AS.get(pos) == NOUN for pos in (given[0], given[-1]))
    return phrase.pos != VERB or given[0] == VERB


def evidence(option: Option, forms: list[str], inventory: Inventory) -> float:
    """Log odds for what the heads' training had too little of. Hyphens leave no doubt of a unit."""
    if option.first == option.last:
        return 0
    own = forms[option.first : option.stop]
    return _CERTAIN if "-" in own else _EVIDENT * _is_evident(option, own[0], inventory)


def _is_evident(phrase: Option, first: str, inventory: Inventory) -> bool:
    """A term of the user's dictionary, or spelled as a unit: `km/h`, `courts martial`, `et al.`"""
    lemma, pos = phrase.lemma, phrase.pos
    if "/" in lemma or (pos == NOUN and not lemma.startswith(without_accents(first))):
        return True
    own = not wordnet().lookup(lemma, pos) or (pos == NOUN and not inventory.built_in)
    return own or _is_borrowed(lemma, pos)


@functools.lru_cache(maxsize=10_000)
def _is_borrowed(lemma: str, pos: str) -> bool:
    """A phrase of another language, other than a name."""
    words = [word for word in lemma.replace(".", "").split("_") if word.isalpha()]
    english = any(len(word) > 2 and word in wordnet().attested for word in words)
    if english or all(map(is_english, words)):
        return False
    return not any(sense.capitalised for sense in wordnet().lookup(lemma, pos))

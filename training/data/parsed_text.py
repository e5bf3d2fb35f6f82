"""What a parse says of each word's class, and of the phrases that an inventory offers."""

from __future__ import annotations

from collections.abc import Collection

from esc_cli.document import Sentence
from esc_cli.inventory.base import ADJ, ADV, NOUN, VERB
from esc_cli.text.multiwords import Option
from esc_cli.text.spelling import as_read, is_word, usage
from esc_cli.text.tagging import AUX, NAME, PROPN

from .parsing import Parsed
from .tagged_text import ANY, FUNCTION, PREPOSITIONS, Classes, Tagged, is_auxiliary, raw

_SEMI_MODALS = frozenset("have has had having got going used".split())
"""Before `to`, only a corpus of senses says whether these have one."""
_PREPOSITIONS = frozenset(map(tuple, PREPOSITIONS))
# WordNet files many numbers as adjectives or nouns.
_OPEN = {"NUM": {"NUM", ADJ, NOUN}, "X": {"X", "PUNCT", NAME}, "PUNCT": {"X", "PUNCT"}}


def from_parse(sentence: Sentence, parse: list[Parsed], fixed: Collection[object]) -> Tagged:
    """`fixed` has the phrases that may act as one function word."""
    forms = [as_read(word).lower() for word in sentence.words]
    following = [*forms[1:], ""]
    classes = [frozenset(one) for one in map(_classes, sentence.words, forms, following, parse)]
    for size in (2, 3):
        for first in range(len(forms) - size + 1):
            phrase, inside = tuple(forms[first : first + size]), slice(first, first + size)
            if phrase in _PREPOSITIONS:
                classes[inside] = [FUNCTION] * size
            elif phrase in fixed:
                classes[inside] = [
                    one if one <= FUNCTION else one | FUNCTION for one in classes[inside]
                ]
    return Tagged(raw(sentence.id, sentence.words, sentence.document), classes, parse=parse)


def _classes(word: str, form: str, following: str, parsed: Parsed) -> Classes | set[str]:
    pos, relation, entity, _ = parsed
    capital = word[:1].isupper()
    if form == "to" or relation == "prt":
        return {"ADP", "PART"}
    if form in _SEMI_MODALS and following == "to":
        return {VERB, AUX, ADJ}
    if pos in (AUX, VERB) and relation in ("aux", "auxpass"):
        return {AUX}
    if pos == AUX:
        return {VERB} if is_auxiliary(form) else {AUX, VERB}
    if pos == VERB:
        return {VERB, ADJ} if relation in ("amod", "acomp") and ADJ in usage(form) else {VERB}
    if pos == PROPN and entity == "PERSON":
        return {NAME}
    if pos == PROPN:
        # Outside a name, a capital is as often a heading's or a title's.
        common = is_word(form) and (not entity or not capital)
        return {PROPN, NAME, NOUN} if common else {PROPN, NAME}
    if pos in (NOUN, ADJ) and capital and entity not in ("", "NORP", "DATE"):
        return {pos, PROPN, NAME}
    if pos == ADJ and usage(form).keys() == {VERB}:
        return {VERB}
    if pos == NOUN:
        return {NOUN, PROPN} if capital else {NOUN}
    if pos == "PART" and form in ("not", "n't"):
        return {"PART", ADV}
    return _OPEN.get(pos) or ANY & {pos}


def verdict(option: Option, parse: list[Parsed]) -> bool | None:
    """Whether a phrase is meant as a unit, where its syntax alone settles that.

    It does not for a compound, which may well mean no more than its parts.
    """
    first, last = parse[option.first], parse[option.last]
    if option.pos == VERB and last.relation == "prt" and last.head == option.first:
        return True
    if option.last >= option.stop:
        return None if last.relation == "advmod" and last.head == option.first else False
    inside = range(option.first, option.stop)
    roots = [parse[n] for n in inside if parse[n].head == n or parse[n].head not in inside]
    if option.pos == VERB:
        return None if first.pos in (VERB, AUX) and len(roots) == 1 else False
    if option.pos == NOUN:
        nominal = all(one.pos in (NOUN, PROPN, ADJ, "NUM") for one in roots)
        return None if nominal and last.entity != "PERSON" else False
    return False if option.pos == ADV and len({one.head for one in roots}) > 1 else None

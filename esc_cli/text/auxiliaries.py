"""Where grammar settles whether `be`, `have` or `do` is an auxiliary."""

from __future__ import annotations

from esc_cli.inventory.base import ADJ, ADV, NOUN, PARTS_OF_SPEECH, VERB
from esc_cli.text.morphology import base_forms
from esc_cli.text.spelling import usage
from esc_cli.text.tagging import AUX, NAME, PROPN, Tag

_BE = frozenset("be am is are was were been being".split())
_DO = frozenset("do does did".split())
_VERBS = _BE | _DO | {"have", "has", "had", "having", "doing", "done"}
_VERB, _ADJ = map(PARTS_OF_SPEECH.index, (VERB, ADJ))
_NOT = ("not", "n't")
_SUBJECT = ("PRON", "DET", NOUN, PROPN, NAME)


def with_auxiliaries(tags: list[Tag], forms: list[str], chances: list[list[float]]) -> list[Tag]:
    """`chances` are each word's of being in each of `PARTS_OF_SPEECH`."""
    tags, question = list(tags), "?" in forms[-2:]
    for index in [n for n, form in enumerate(forms[:-1]) if form in _VERBS]:
        form, pos = forms[index], tags[index].pos
        if form in _BE and pos in (VERB, AUX) and (place := _participle(tags, forms, index)):
            adjective = chances[index][_VERB] > 0.5 and ADJ in usage(forms[place])
            state = tags[place].pos == ADJ or adjective
            tags[index], tags[place] = (Tag(VERB), Tag(ADJ)) if state else (Tag(AUX), Tag(VERB))
        elif pos == VERB:
            negated = form in _DO and forms[index + 1] in _NOT
            if negated or (question and _is_inverted(tags, forms, index)):
                tags[index] = Tag(AUX)
    return tags


def _participle(tags: list[Tag], forms: list[str], index: int) -> int | None:
    """Where a past participle follows, maybe after adverbs.

    It is a verb after an auxiliary or an adjective after a copula, so the two are chosen together.
    """
    for place in range(index + 1, len(tags)):
        form, pos = forms[place], tags[place].pos
        if pos != ADV and form not in _NOT:
            inflected = len(base_forms(form, VERB)) > 1 and not form.endswith(("ing", "s"))
            return place if pos in (VERB, ADJ) and inflected and VERB in usage(form) else None
    return None


def _is_inverted(tags: list[Tag], forms: list[str], index: int) -> bool:
    """In a question, a subject and another verb follow. The heads have seen too few of them."""
    if index and tags[index - 1].pos in _SUBJECT and not forms[index - 1].startswith("wh"):
        return False
    rest = (tag.pos for tag in tags[index + 1 :] if tag.pos not in (*_SUBJECT, ADJ, ADV))
    return tags[index + 1].pos in _SUBJECT and next(rest, None) == VERB

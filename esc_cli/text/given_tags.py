"""Another tool's lemmas and tags, in the Universal tags that the finder reads."""

from __future__ import annotations

import functools
import re

from esc_cli.document import Analysis
from esc_cli.inventory.base import ADJ, ADV, NOUN, VERB, normal_pos
from esc_cli.text.morphology import CLITICS, base_forms
from esc_cli.text.spelling import plain
from esc_cli.text.tagging import AUX, PARTICLE, PROPN, Tag

# Universal, Penn, TreeTagger, CLAWS5 and CLAWS7 tags. The first pattern that matches counts.
_TAG_SETS = {
    PROPN: r"PROPN|NNPS?|NP[S012]?",
    AUX: r"AUX|MD|VM[0K]?",
    PARTICLE: r"RP|AVP|PRT",
    NOUN: r"NN\w*",
    VERB: r"V[BDHV]\w?\w?",
    ADJ: r"JJ\w?",
    ADV: r"R[AGLRT][RT]?",
    "ADP": r"ADP|IN(/THAT)?|PRF|I[IOFW]",
    "DET": r"DET|[PW]?DT|AT[01]?|D[ABDT]\w*|DPS|APPGE|P[RP]P?\$|WP\$",
    "PRON": r"PRON|PRP|PP\w*|PN\w*|WP|EX0?",
    "NUM": r"NUM|CR?D|MC\w*",
    "PART": r"PART|TO0?|POS|XX0?",
    "CCONJ": r"C?CONJ|CC|CJC",
    "SCONJ": r"SCONJ|WRB|AVQ|CJ[ST]|CS\w?",
    "INTJ": r"INTJ|UH|ITJ",
    "PUNCT": r"PUNCT|SENT|PU[LNQR]|HYPH|-[LR]RB-|\W+",
    "X": r"X|SYM|FW|LS",
}
# The tags of the verbs that each carries: participles, and infinitives.
_CARRIES = {"have": r"V[BDHV][ND]", "do": r"VB|V[BDHV][BIP0]|V[HV]"}
_BEFORE_VERB = (ADV, "PART", "PRON", "DET", NOUN, PROPN, ADJ)


@functools.lru_cache(maxsize=1024)
def universal(tag: str) -> str | None:
    """None for a tag of no known set."""
    found = (pos for pos, pattern in _TAG_SETS.items() if re.fullmatch(pattern, tag.upper()))
    return next(found, None) or normal_pos(tag)


def tags_of(words: list[str], analysis: list[Analysis], guesses: list[Tag]) -> list[Tag]:
    """The given tags and lemmas, and the `guesses` where there are none."""
    classes = [universal(one.pos or one.fine) for one in analysis]
    known = any(classes)
    untagged = [not known or not (one.pos or one.fine) for one in analysis]
    tags = []
    for index, (word, one) in enumerate(zip(words, analysis, strict=True)):
        if untagged[index]:
            tags.append(guesses[index]._replace(lemma=one.lemma or None))
            continue
        pos, lemma = classes[index] or "X", one.lemma or None
        if one.relation in ("compound:prt", "prt") or one.fine == "RP":
            pos = PARTICLE
        elif pos in (VERB, AUX) and (auxiliary := _auxiliary_lemma(word, one)):
            lemma = lemma or auxiliary
            if one.pos.upper() != VERB and _is_auxiliary(auxiliary, analysis, classes, index):
                pos = AUX
        tags.append(Tag(pos, lemma, given=True))
    return tags


def _auxiliary_lemma(word: str, given: Analysis) -> str | None:
    form = plain(word).lower()
    lemmas = (given.lemma.lower(),) if given.lemma else (CLITICS.get(form), *base_forms(form, VERB))
    return next((lemma for lemma in lemmas if lemma in ("be", "have", "do")), None)


def _is_auxiliary(
    lemma: str, analysis: list[Analysis], classes: list[str | None], index: int
) -> bool:
    """Whether Universal Dependencies would tag this verb AUX, which other tag sets do not have."""
    if relation := analysis[index].relation:
        return relation.startswith(("aux", "cop"))
    fine = [(one.fine or one.pos).upper() for one in analysis[max(0, index - 2) : index + 8]]
    before, after = fine[: min(index, 2)], fine[min(index, 2) + 1 :]
    if lemma == "be":
        return not any(one.startswith("EX") for one in before)
    question = not index or classes[index - 1] in ("SCONJ", "PUNCT") or before[-1].startswith("W")
    for pos, one in zip(classes[index + 1 : index + 8], after, strict=True):
        if one.startswith("TO") or pos not in (_BEFORE_VERB if question else _BEFORE_VERB[:2]):
            return bool(re.fullmatch(_CARRIES[lemma], one))
    return False

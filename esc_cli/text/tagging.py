"""Parts of speech, from HanTa's CLAWS5 tags to the Universal ones that the finder reads."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from esc_cli.inventory.base import ADJ, ADV, NOUN, VERB, without_accents
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.claws import tagger
from esc_cli.text.spelling import plain, standard
from esc_cli.text.word_classes import corrected

PROPN, AUX, PARTICLE = "PROPN", "AUX", "PRT"


class Tag(NamedTuple):
    pos: str
    inflected: bool = False
    lemma: str | None = None
    """Known for certain, as is the lemma of `were`."""
    given: bool = False
    """The input has this tag, so no other part of speech is tried."""


_UNIVERSAL = {
    tag: pos
    for pos, tags in {
        NOUN: "NN0 NN1 NN2",
        PROPN: "NP0",
        ADJ: "AJ0 AJC AJS",
        ADV: "AV0",
        AUX: "VM0",
        PARTICLE: "AVP",
        "ADP": "PRP PRF",
        "DET": "AT0 DT0 DTQ DPS",
        "PRON": "PNP PNI PNQ PNX EX0",
        "CCONJ": "CJC",
        "SCONJ": "CJS CJT AVQ",
        "NUM": "CRD ORD",
        "PART": "POS TO0 XX0",
        "PUNCT": "PUL PUN PUQ PUR",
        "INTJ": "ITJ",
    }.items()
    for tag in tags.split()
}
_INFLECTED = ("NN2", "AJC", "AJS")
_SUBJECT = ("PNP", "PNI", "EX0", "AT0", "DT0", "DPS", "AJ0", "NN0", "NN1", "NN2", "NP0", "POS")
# The last letter of the tags that each auxiliary governs.
_GOVERNS = {"VB": "GND", "VH": "ND", "VD": "IB"}
_CLITICS = {"'m": "be", "'re": "be", "'ve": "have"}
_QUANTITIES = frozenset(
    "all another enough few fewer former half latter less little many more most much own same "
    "several some such".split()
)
_PARTICIPLES = frozenset("concerning considering excluding including regarding".split())


def claws_tags(words: list[str]) -> tuple[list[str], list[str]]:
    """The words in plain lower case, and HanTa's tags."""
    # The tagger's time grows with the square of a word's length, and endings tell the most.
    forms = [form if len(form) < 30 else form[0] + form[-20:] for form in map(plain, words)]
    lower = [form.lower() for form in forms]
    shouted = len(forms) > 1 and "".join(forms).isupper()
    return lower, tagger().tags(lower if shouted else forms)


def tag(words: list[str]) -> list[Tag]:
    """The tagger reads standard spelling. A word that stands for two has the tag of the verb."""
    spelled = standard(words)
    read = [without_accents(part) or part for parts in spelled for part in parts]
    forms, tags = claws_tags(read) if read else ([], [])
    tags = corrected(forms, tags)
    starts = itertools.accumulate(map(len, spelled), initial=0)
    return [
        _universal(forms[index], tags, index) if parts else Tag("PUNCT")
        for parts, start in zip(spelled, starts, strict=False)
        for index in [start + (len(parts) > 1 and parts[1].startswith("'"))]
    ]


def _universal(form: str, tags: list[str], index: int) -> Tag:
    claws, following = tags[index], "".join(tags[index + 1 : index + 2])
    if claws[0] == "V" and claws != "VM0":
        lemma = _CLITICS.get(form) or {"VB": "be", "VH": "have", "VD": "do"}.get(claws[:2])
        if _is_auxiliary(tags, index):
            return Tag(AUX, lemma=lemma)
        return Tag(VERB, claws[2:] not in ("B", "I"), lemma)
    if claws == "ORD" or (claws == "DT0" and form in _QUANTITIES):
        return Tag(ADJ)
    if claws == "CRD":
        return _number(form, following)
    if claws == "NP0":
        return Tag(ADJ if _is_proper_adjective(form, following) else PROPN)
    if claws == "PRP" and form in _PARTICIPLES:
        return Tag(VERB, inflected=True)
    if form == "not" or (claws == "PNI" and form != "one"):
        return Tag(ADV if form == "not" else NOUN)
    return Tag(_UNIVERSAL.get(claws, "X"), claws in _INFLECTED)


def _number(form: str, following: str) -> Tag:
    """Digits are a word only where they count something."""
    if form.replace("-", "").isalpha():
        return Tag(NOUN if form.endswith("s") else ADJ, form.endswith("s"))
    return Tag(ADJ if form.isdigit() and following[:2] in ("NN", "AJ") else "NUM")


def _is_proper_adjective(form: str, following: str) -> bool:
    """As in `Soviet leaders`."""
    senses = wordnet().lookup(form, ADJ) if following[:2] in ("NN", "AJ") else ()
    return any(sense.capitalised for sense in senses)


def _is_auxiliary(tags: list[str], index: int) -> bool:
    """Whether a form of be, have or do only carries another verb."""
    family, ahead = tags[index][:2], tags[index + 1 : index + 8]
    if family not in _GOVERNS:
        return False
    if ahead and (family, ahead[0]) in (("VD", "XX0"), ("VH", "TO0")):
        return True
    question = index == 0 or tags[index - 1] in ("AVQ", "DTQ", "PNQ", "PUQ")
    for claws in ahead:
        if claws not in ("AV0", "XX0") and not (question and claws in _SUBJECT):
            return claws[0] == "V" and claws[-1] in _GOVERNS[family]
    return False

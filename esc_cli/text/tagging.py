"""Parts of speech, from HanTa's CLAWS5 tags to the Universal ones that the finder reads."""

from __future__ import annotations

import functools
import unicodedata
from importlib.resources import files
from typing import Any, NamedTuple

from esc_cli.inventory.base import ADJ, ADV, NOUN, VERB, normal_pos

PROPN, AUX, PARTICLE = "PROPN", "AUX", "PRT"


class Tag(NamedTuple):
    pos: str
    inflected: bool = False
    lemma: str | None = None
    """Given by the input, and so not to be questioned."""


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
    "many much few several same own former latter more most less little such".split()
)
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "‐": "-", "‑": "-", "\u00ad": ""})


def plain(word: str) -> str:
    """The word with typewriter quotes and hyphens."""
    return word if word.isascii() else unicodedata.normalize("NFC", word).translate(_PLAIN) or word


@functools.cache
def _tagger() -> Any:
    from HanTa.HanoverTagger import HanoverTagger

    # Given a bare name, HanTa would unpickle a file of that name in the working directory.
    tagger = HanoverTagger(str(files("HanTa") / "morphmodel_en.pgz"))
    # It would work out a word's possible tags again at each occurrence.
    tagger._tag_word = functools.lru_cache(maxsize=50_000)(tagger._tag_word)
    return tagger


def tag(words: list[str]) -> list[Tag]:
    # The tagger's time grows with the square of a word's length, and endings tell the most.
    forms = [form if len(form) < 30 else form[0] + form[-20:] for form in map(plain, words)]
    shouted = len(forms) > 1 and "".join(forms).isupper()
    tags: list[str] = _tagger().tag_sent(
        [form.lower() for form in forms] if shouted else forms, taglevel=0
    )
    return [_universal(forms[index].lower(), tags, index) for index in range(len(tags))]


def given_tag(form: str, lemma: str, universal: str, fine: str, relation: str) -> Tag:
    """From another tool's analysis, any part of which may be empty."""
    pos = universal.upper() or normal_pos(fine) or "X"
    if relation in ("compound:prt", "prt") or fine == "RP":
        pos = PARTICLE
    return Tag(pos, inflected=form.endswith("s") or pos == VERB, lemma=lemma or None)


def _universal(form: str, tags: list[str], index: int) -> Tag:
    claws = tags[index]
    if claws[0] == "V" and claws != "VM0":
        if _is_auxiliary(tags, index):
            return Tag(AUX)
        lemma = _CLITICS.get(form) or {"VB": "be", "VH": "have", "VD": "do"}.get(claws[:2])
        before, after = tags[index - 1] if index else "", "".join(tags[index + 1 : index + 2])
        if claws in ("VVN", "VVG") and before in ("AT0", "DPS", "AJ0") and after.startswith("NN"):
            return Tag(ADJ, inflected=True)
        return Tag(VERB, claws[2:] not in ("B", "I"), lemma)
    if claws == "ORD" or (claws == "DT0" and form in _QUANTITIES):
        return Tag(ADJ)
    if claws == "CRD" and form.replace("-", "").isalpha():
        return Tag(NOUN if form.endswith("s") else ADJ, form.endswith("s"))
    if form == "not" or (claws == "PNI" and form != "one"):
        return Tag(ADV if form == "not" else NOUN)
    return Tag(_UNIVERSAL.get(claws, "X"), claws in _INFLECTED)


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

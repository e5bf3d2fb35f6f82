"""The lemmas that a single word may have, given its tag."""

from __future__ import annotations

from esc_cli.inventory.base import NOUN, PARTS_OF_SPEECH
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.choosing import RUNNER_UP, Reading, Tagged
from esc_cli.text.lemmas import Lemmatiser
from esc_cli.text.respelling import Respeller
from esc_cli.text.tagging import FILED_AS, NAME

_SHORT = 5
_RELATIONS = frozenset("=<>≤≥≈±")


class Readings:
    def __init__(self, lemmatiser: Lemmatiser) -> None:
        self.lemmatiser, self.respeller = lemmatiser, Respeller(lemmatiser)

    def of(self, tagged: Tagged, index: int) -> Reading | None:
        """In the class of its tag; failing that in another, or in another spelling."""
        form, tag, chances = tagged.forms[index], tagged.tags[index], tagged.probabilities[index]
        pos = FILED_AS[tag.pos]
        lemmas = self.lemmatiser.of(form, pos, tag.lemma)
        if tag.pos == NAME:
            return Reading(lemmas, pos, 1.0) if self._is_own_name(lemmas, tagged, index) else None
        if len(form) < 3 and not tag.given and _is_symbol(tagged.sentence.words, index):
            return None
        likely = 1.0 if tag.given else chances[PARTS_OF_SPEECH.index(pos)]
        if len(lemmas) > 1 and self._is_acronym(tagged, index):
            lemmas = (form,)
        if lemmas:
            return Reading(lemmas, pos, likely)
        others = sorted(zip(chances, PARTS_OF_SPEECH, strict=True), reverse=True)
        for chance, other in () if tag.given else others:
            akin = _are_akin(pos, other, form)
            if (akin or chance >= RUNNER_UP) and (
                lemmas := self.lemmatiser.of(form, other, tag.lemma)
            ):
                return Reading(lemmas, other, chance + akin * likely)
        if tag.lemma or (index and tagged.sentence.words[index].istitle()):
            return None
        lemmas, meant = self.respeller.of(form, pos)
        return Reading(lemmas, pos, likely * meant) if lemmas else None

    def in_any_class(self, form: str) -> frozenset[str]:
        return self.lemmatiser.in_any_class(form) or self.respeller.in_any_class(form)

    def _is_acronym(self, tagged: Tagged, index: int) -> bool:
        """Among words in lower case, `AIDS` is no plural of `aid`."""
        words, form = tagged.sentence.words, tagged.forms[index]
        if not words[index].isupper():
            return False
        senses = self.lemmatiser.inventory.lookup(form, FILED_AS[tagged.tags[index].pos])
        spelled = any(words[index] in sense.synonyms for sense in senses)
        return spelled and any(map(str.islower, words))

    def _is_own_name(self, lemmas: tuple[str, ...], tagged: Tagged, index: int) -> bool:
        """Whether a name that stands alone is in a user's dictionary as a name."""
        if (
            not lemmas
            or sum(one.pos == NAME for one in tagged.tags[max(0, index - 1) : index + 2]) > 1
        ):
            return False
        senses = self.lemmatiser.inventory.lookup(lemmas[0], NOUN)
        common = any(not sense.capitalised for sense in wordnet().lookup(lemmas[0], NOUN))
        return any(sense.capitalised or not common for sense in senses if not sense.nltk)


def _are_akin(pos: str, other: str, form: str) -> bool:
    """Whether the word can be expected to mean the same in both classes.

    Dictionaries often list a compound, a participle or a word such as `worldwide` in only one.
    """
    return "-" in form or (NOUN not in (pos, other) and len(form) > _SHORT)


def _is_symbol(words: list[str], index: int) -> bool:
    """A variable, a label or an initial: `p < 0.05`, `(b)`, `[12]`, `Re:`, `E. coli`."""
    word, before = words[index], words[index - 1] if index else ""
    after, then, *_ = *words[index + 1 : index + 3], "", ""
    if len(word) == 1 or word.isdigit():
        enclosed = before in ("", "(", "[") and after in (")", "]")
        initial = word.isupper() and after == "." and then.islower()
        return enclosed or initial or (word.isalpha() and after in _RELATIONS)
    return after == ":" and word.istitle() and not before.isalpha()

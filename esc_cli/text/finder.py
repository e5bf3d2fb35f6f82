"""Which words of a sentence are targets."""

from __future__ import annotations

import functools

from esc_cli.document import NOT_ENGLISH, Analysis, Sentence, Target
from esc_cli.inventory.base import (
    NOUN,
    PARTS_OF_SPEECH,
    Inventory,
    Sense,
    normal_lemma,
    normal_pos,
    without_accents,
)
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.given_tags import tags_of
from esc_cli.text.language import is_foreign
from esc_cli.text.lemmas import Lemma, Lemmatiser
from esc_cli.text.multiwords import Multiwords, mostly_literal
from esc_cli.text.spelling import plain, standard
from esc_cli.text.tagging import PARTICLE, PROPN, Tag, tag

_TITLES = frozenset("mr mrs ms miss mx dr prof sir dame lord lady rev sen rep gov gen".split())
_ESTABLISHED = 15
"""A capitalised person tagged this often in WordNet, such as God, is a word and not a name."""


@functools.lru_cache(maxsize=30_000)
def _form(word: str) -> str:
    return normal_lemma(plain(word))


def _classified(word: str, tagged: Tag) -> Tag:
    """A word that a tagger could not place, being rare, is most likely a noun."""
    rare = tagged.pos == "X" and not tagged.given and len(word) > 3 and word[1:].islower()
    return (
        tagged._replace(pos=NOUN if word.islower() else PROPN)
        if rare and word.isalpha()
        else tagged
    )


class Finder:
    """A target is a content word, or several, that the inventory has."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.lemmatiser = Lemmatiser(inventory)
        self._english = self.lemmatiser if inventory.built_in else Lemmatiser(wordnet())
        self._analysis = functools.lru_cache(maxsize=30_000)(self._analyse)
        self.multiwords = Multiwords(inventory, mostly_literal() if inventory.built_in else ())

    def fill(self, sentence: Sentence) -> Sentence:
        """Find targets around the given ones. Their ids end in the number of their first word."""
        words, given = sentence.words, sentence.analysis
        tags = tags_of(words, given) if given else tag(words)
        forms = [
            _form(parts[0] if parts else one)
            for one, parts in zip(words, standard(words), strict=True)
        ]
        tags = [_classified(*word) for word in zip(words, tags, strict=True)]
        tagged = any(one.given for one in tags)
        foreign = not tagged and is_foreign(words, forms, self._has)
        unaccented = forms if "".join(forms).isascii() else list(map(without_accents, forms))
        self.complete(sentence, tags)
        ids = {one.id for one in sentence.targets}
        taken = {index for one in sentence.targets for index in range(one.first, one.stop)}
        particles, index = set(), 0
        while index < len(words):
            stop, found = index + 1, None
            several = self.multiwords.at(forms, tags, index)
            if not several and unaccented is not forms:
                several = self.multiwords.at(unaccented, tags, index)
            if several:
                particles.add(several.particle)
            if several and taken.isdisjoint(range(index, several.stop)):
                stop, found = several.stop, Lemma(several.lemma, several.pos)
            elif not (
                index in particles or index in taken or (given and given[index].pos == "ADP")
            ):
                found = self.lemmatiser.find(forms[index], tags[index])
            proper = tags[stop - 1].pos == PROPN and not words[index].islower()
            if found and not self._is_name(found, words, tags, index, stop):
                target = Target(sentence.target_id(index), found.lemma, found.pos, index, stop)
                target.id += "b" * (target.id in ids)
                if given and found.lemma in _spellings(given[index].lemma):
                    target.lemma = given[index].lemma
                target.other_lemmas, target.proper, target.found = found.others, proper, True
                target.numbered, target.skipped = True, NOT_ENGLISH if foreign else None
                sentence.targets.append(target)
            index = stop
        if taken:
            sentence.targets.sort(key=lambda target: target.first)
        sentence.analysis = [
            self._analysis(form, one) for form, one in zip(forms, tags, strict=True)
        ]
        for index, one in enumerate(given or ()):
            if one.pos or one.fine:
                sentence.analysis[index] = one._replace(lemma=sentence.analysis[index].lemma)
        return sentence

    def analyse(self, sentence: Sentence) -> None:
        """Give every word a lemma and tag, and a target of one word those that it has."""
        pairs = zip(map(_form, sentence.words), tag(sentence.words), strict=True)
        sentence.analysis = [self._analysis(form, one) for form, one in pairs]
        for target in sentence.targets:
            if target.stop - target.first == 1:
                sentence.analysis[target.first] = Analysis(target.lemma, target.pos)

    def _has(self, form: str) -> bool:
        """Whether the user's own dictionary has the word."""
        return not self.inventory.built_in and any(
            self.lemmatiser.as_pos(form, pos) for pos in PARTS_OF_SPEECH
        )

    def _analyse(self, form: str, tagged: Tag) -> Analysis:
        """Of a word by itself, so the same whichever words are targets."""
        found = self.lemmatiser.find(form, tagged) or self._english.find(form, tagged)
        if tagged.lemma or not found:
            return Analysis(tagged.lemma or form, tagged.pos)
        return Analysis(found.lemma, tagged.pos if tagged.pos in (PROPN, PARTICLE) else found.pos)

    def complete(self, sentence: Sentence, tags: list[Tag] | None = None) -> None:
        """Find the lemma and part of speech of targets that a user has only marked."""
        open_targets = [target for target in sentence.targets if not (target.lemma and target.pos)]
        tags = tags or (tag(sentence.words) if open_targets else [])
        for target in open_targets:
            text, spans = sentence.layout()
            form = _form(target.lemma or text[spans[target.first][0] : spans[target.stop - 1][1]])
            guess = tags[target.first if tags[target.first].pos == "VERB" else target.stop - 1]
            likely = sorted(PARTS_OF_SPEECH, key=lambda pos: pos != (normal_pos(guess.pos) or NOUN))
            given = normal_pos(target.pos)
            options = (
                self.lemmatiser.as_pos(form, pos, guess.inflected)
                for pos in ([given] if given else likely)
            )
            found = next(filter(None, options), None) or Lemma(form, likely[0])
            if not target.lemma:
                target.lemma, target.other_lemmas = found.lemma, found.others
            target.pos = target.pos or found.pos

    def _is_name(
        self, found: Lemma, words: list[str], tags: list[Tag], first: int, stop: int
    ) -> bool:
        """Whether this is a person's name or title, or a common word that is used as a name."""
        if words[first].islower():
            return False
        before = _form(words[first - 1]).rstrip(".") if first else ""
        after_name = stop < len(words) and words[stop][:1].isupper()
        if (before in _TITLES and not words[first - 1].islower()) or (
            found.lemma.rstrip(".") in _TITLES and after_name
        ):
            return True
        if tags[stop - 1].pos != PROPN:
            return False
        beside = [tags[index].pos for index in (first - 1, stop) if 0 <= index < len(tags)]
        senses = self.inventory.lookup(found.lemma, found.pos)
        if not senses[0].supersense:
            return stop - first == 1 and PROPN in beside
        named = next((sense for sense in senses if sense.capitalised), None)
        if named is None:
            return stop - first == 1 and (first > 0 or PROPN in beside)
        if before in ("a", "an") and PROPN not in beside:
            return False  # `a German` is a kind of person.
        return _is_person(named) or (
            stop - first == 1
            and first > 0
            and self._is_first_name(words[first - 1], tags[first - 1])
        )

    def _is_first_name(self, word: str, tagged: Tag) -> bool:
        senses = [sense for sense in wordnet().lookup(_form(word), NOUN) if sense.capitalised]
        return tagged.pos == PROPN and (not senses or _is_person(senses[0]))


def _spellings(lemma: str) -> tuple[str, str]:
    return normal_lemma(lemma), without_accents(normal_lemma(lemma))


def _is_person(sense: Sense) -> bool:
    return sense.supersense == "noun.person" and sense.count < _ESTABLISHED

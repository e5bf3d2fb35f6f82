"""Which words of a sentence are targets."""

from __future__ import annotations

import functools
import itertools
import unicodedata
from collections.abc import Sequence
from typing import Literal

import numpy as np

from esc_cli.document import NOT_ENGLISH, Analysis, Sentence, Target
from esc_cli.engine.batching import Floats
from esc_cli.engine.heads import Heads
from esc_cli.inventory.base import (
    PARTS_OF_SPEECH,
    VERB,
    Inventory,
    normal_lemma,
    normal_pos,
    without_accents,
)
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.acronyms import redefined
from esc_cli.text.auxiliaries import with_auxiliaries
from esc_cli.text.choosing import Tagged, choose
from esc_cli.text.evidence import evidence, is_possible
from esc_cli.text.features import Words, option_features
from esc_cli.text.given_tags import tags_of
from esc_cli.text.language import is_foreign
from esc_cli.text.lemmas import Lemmatiser
from esc_cli.text.multiwords import Multiwords, Option
from esc_cli.text.readings import Readings
from esc_cli.text.spelling import plain
from esc_cli.text.tagging import AUX, FILED_AS, NAME, PROPN, Tag, classify

Analyses = Literal["none", "raw text", "all"]
"""Where every word gets a lemma and tag. `all` adds sentences whose targets the input marks."""

_IN_CACHE = 256


class Finder:
    """A target is a content word, or several, that the inventory has."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.lemmatiser = Lemmatiser(inventory)
        self.multiwords, self.readings = Multiwords(self.lemmatiser), Readings(self.lemmatiser)
        self._english = self.lemmatiser if inventory.built_in else Lemmatiser(wordnet())
        self._analysis = functools.lru_cache(maxsize=40_000)(self._analyse)

    def __call__(
        self,
        passages: Sequence[Sequence[Sentence]],
        words: Words,
        hidden: Floats,
        heads: Heads,
        analyses: Analyses,
    ) -> None:
        """Give the sentences what they need. `hidden` has a row for each word."""
        sentences = list(itertools.chain.from_iterable(passages))
        parts = np.array_split(hidden, 1 + len(hidden) // _IN_CACHE)
        logits = np.concatenate([heads.classes(part.astype(np.float64)) for part in parts])
        tagged = self._tagged(sentences, words, logits)
        options = [(n, option) for n, one in enumerate(tagged) for option in self._options(one)]
        places, rows = words.options(options)
        around = hidden[places.ravel()].astype(np.float64)
        places = np.arange(places.size).reshape(places.shape)
        odds = heads.options(around, places, option_features(rows))
        odds += [evidence(option, words.forms[n], self.inventory) for n, option in options]
        for (number, option), chance in zip(
            options, (1 / (1 + np.exp(-odds))).tolist(), strict=True
        ):
            if option.last == option.first:
                tagged[number].lemmas.setdefault(option.first, {})[option.lemma] = chance
            else:
                tagged[number].phrases.append((option, chance))
        remaining, found = iter(tagged), []
        for passage in passages:
            acronyms = redefined([sentence.words for sentence in passage], self.inventory)
            for one in itertools.islice(remaining, len(passage)):
                for target in one.sentence.targets if one.sentence.needs else ():
                    if not (target.lemma and target.pos):
                        self._complete(target, one)
                if one.sentence.needs == "targets":
                    found += self._fill(one, acronyms, analyses != "none")
                elif one.sentence.needs and analyses == "all":
                    self._analyse_words(one, one.sentence.targets)
        chances = heads.calibrated(np.array([target.detection for target in found]))
        for target, chance in zip(found, chances.tolist(), strict=True):
            target.detection = chance

    def lemmas_in(self, words: list[str]) -> set[str]:
        """All that the targets of these words could have."""
        [forms] = Words([words]).forms
        single = itertools.chain.from_iterable(map(self.readings.in_any_class, forms))
        return {*single, *(option.lemma for option in self.multiwords.options(forms))}

    def _tagged(self, sentences: list[Sentence], words: Words, logits: Floats) -> list[Tagged]:
        guessed, tagged = classify(words, logits), []
        for number, sentence in enumerate(sentences):
            place = slice(*words.starts[number : number + 2])
            forms, chances = words.forms[number], guessed.content[place]
            tags = with_auxiliaries(guessed.tags[place], forms, chances)
            if sentence.analysis:
                tags = tags_of(sentence.words, sentence.analysis, tags)
                for index, name in enumerate(guessed.names[place]):
                    if name and tags[index].given and tags[index].pos == PROPN:
                        tags[index] = tags[index]._replace(pos=NAME)
            tagged.append(Tagged(sentence, forms, tags, chances))
        return tagged

    def _options(self, tagged: Tagged) -> list[Option]:
        """Read the single words, and list what the heads have still to decide."""
        if tagged.sentence.needs != "targets":
            return []
        options = [one for one in self.multiwords.options(tagged.forms) if is_possible(one, tagged)]
        for index, tag in enumerate(tagged.tags):
            if tag.pos in FILED_AS and (reading := self.readings.of(tagged, index)):
                tagged.readings[index] = reading
                if len(reading.lemmas) > 1:
                    pos = reading.pos
                    options += (Option(one, pos, index, index + 1, index) for one in reading.lemmas)
        return options

    def _fill(self, tagged: Tagged, acronyms: set[str], analyse: bool) -> list[Target]:
        """Add targets around the given ones. Their ids end in the number of their first word."""
        sentence, tags, given = tagged.sentence, tagged.tags, tagged.sentence.analysis
        found = choose(tagged, acronyms)
        if analyse:
            content = (one for one in found if tags[one.first].pos in PARTS_OF_SPEECH)
            self._analyse_words(tagged, [one for one in content if "_" not in one.lemma])
        if not found:
            return found
        foreign = not any(one.given for one in tags) and is_foreign(
            sentence.words, tagged.forms, self._has
        )
        ids = {one.id for one in sentence.targets}
        for target in found:
            target.id += "b" * (target.id in ids)
            target.skipped = NOT_ENGLISH if foreign else None
            if given and target.lemma in _spellings(given[target.first].lemma):
                target.lemma = given[target.first].lemma
        sentence.targets = sorted(sentence.targets + found, key=lambda target: target.first)
        return found

    def _analyse_words(self, tagged: Tagged, targets: list[Target]) -> None:
        """Give every word a lemma and tag: the input's, or else its target's, or else its own."""
        analysis = list(map(self._analysis, tagged.forms, tagged.tags))
        for target in targets:
            if target.stop - target.first == 1:
                analysis[target.first] = Analysis(target.lemma, target.pos)
        for index, one in enumerate(tagged.sentence.analysis or ()):
            if one.pos or one.fine:
                analysis[index] = one._replace(lemma=one.lemma or analysis[index].lemma)
        tagged.sentence.analysis = analysis

    def _complete(self, target: Target, tagged: Tagged) -> None:
        """Find the lemma and part of speech of a target that a user has only marked."""
        text, spans = tagged.sentence.layout()
        form = normal_lemma(
            plain(target.lemma or text[spans[target.first][0] : spans[target.stop - 1][1]])
        )
        head = target.first if tagged.tags[target.first].pos == VERB else target.stop - 1
        chances = dict(zip(PARTS_OF_SPEECH, tagged.probabilities[head], strict=True))
        tagged_as = FILED_AS.get(tagged.tags[head].pos)
        likely = sorted(chances, key=lambda pos: (pos != tagged_as, -chances[pos]))
        given = normal_pos(target.pos)
        readings = ((self.lemmatiser.of(form, pos), pos) for pos in ([given] if given else likely))
        lemmas, pos = next((one for one in readings if one[0]), ((form,), likely[0]))
        if not target.lemma:
            target.lemma, target.other_lemmas = lemmas[0], lemmas[1:]
        target.pos = target.pos or pos

    def _has(self, form: str) -> bool:
        """Whether the user's own dictionary has the word."""
        return not self.inventory.built_in and bool(self.lemmatiser.in_any_class(form))

    def _analyse(self, form: str, tag: Tag) -> Analysis:
        pos = VERB if tag.pos == AUX else FILED_AS.get(tag.pos) if tag.pos != NAME else None
        lemmas = pos and (self.lemmatiser.of(form, pos) or self._english.of(form, pos))
        universal = PROPN if tag.pos == NAME else tag.pos
        if universal in ("X", "PUNCT"):  # The heads were not taught to tell these apart.
            universal = "PUNCT" if all(map(_is_punctuation, form)) else "X"
        return Analysis(tag.lemma or (lemmas[0] if lemmas else form), universal)


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P") or character == "`"


def _spellings(lemma: str) -> tuple[str, str]:
    return normal_lemma(lemma), without_accents(normal_lemma(lemma))

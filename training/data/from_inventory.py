"""Labels that an inventory gives by itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from esc_cli.engine.glosses import entry_words
from esc_cli.engine.question import Question
from esc_cli.inventory.base import PARTS_OF_SPEECH, Inventory, Sense
from esc_cli.text.examples import definition_words, example_words
from esc_cli.text.morphology import base_forms

from .labels import Example, Label

_GLOSS_WORDS = 24


def ambiguous(inventory: Inventory) -> Iterator[tuple[Sense, ...]]:
    """The senses of each word that has several."""
    every = (inventory.lookup(*word) for word in list(inventory.words()))
    return (senses for senses in every if len(senses) > 1)


def _examples(inventory: Inventory) -> Iterator[Example]:
    for senses in ambiguous(inventory):
        for index, sense in enumerate(senses):
            for marked in example_words(sense):
                yield [Label(Question(*marked, senses), (index,))]


def _definitions(inventory: Inventory) -> Iterator[Example]:
    for senses in ambiguous(inventory):
        for index, sense in enumerate(senses):
            yield [Label(Question(*definition_words(sense), senses), (index,))]


def _glosses(inventory: Inventory) -> Iterator[Example]:
    """A word of a definition takes its one sense that is linked to the defined concept."""
    concepts = {sense.concept: sense for senses in ambiguous(inventory) for sense in senses}
    for concept, defined in concepts.items():
        linked: dict[tuple[str, str], list[Sense]] = {}
        for other in inventory.related(concept, "any"):
            for sense in inventory.synset(other):
                linked.setdefault((sense.lemma, sense.pos), []).append(sense)
        (words, colon), example = entry_words(defined, _GLOSS_WORDS), []
        for place in range(colon + 1, len(words)):
            form = words[place].lower()
            lemmas = ((lemma, pos) for pos in PARTS_OF_SPEECH for lemma in base_forms(form, pos))
            match [sense for lemma in lemmas for sense in linked.get(lemma, ())]:
                case [sense] if len(form) > 2:
                    senses = inventory.lookup(sense.lemma, sense.pos)
                    gold = [one.id for one in senses].index(sense.id)
                    example.append(Label(Question(words, place, place + 1, senses), (gold,)))
        yield example


SOURCES: dict[str, Callable[[Inventory], Iterator[Example]]] = {
    "examples": _examples,
    "definitions": _definitions,
    "glosses": _glosses,
}

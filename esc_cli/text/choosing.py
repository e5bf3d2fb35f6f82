"""The targets of a sentence, from how likely its words' classes, phrases and lemmas are."""

from __future__ import annotations

from dataclasses import dataclass, field

import msgspec

from esc_cli.document import Sentence, Target
from esc_cli.inventory.base import VERB
from esc_cli.text.multiwords import PARTICLES, Option
from esc_cli.text.tagging import NAME, PARTICLE, PROPN, Tag

_UNIT = 0.7
"""How likely a phrase must be, since a wrong one costs all its words."""
_PHRASAL_VERB = 0.5
"""The same for a verb with a particle, which has only one content word."""
RUNNER_UP = 0.1
"""Another class or lemma must be this likely to be tried."""


class Reading(msgspec.Struct, gc=False):
    """The lemmas that a word may have in its class, and how likely that class is."""

    lemmas: tuple[str, ...]
    pos: str
    probability: float


@dataclass(slots=True)
class Tagged:
    sentence: Sentence
    forms: list[str]
    tags: list[Tag]
    probabilities: list[list[float]]
    """Of each word's being in each of `PARTS_OF_SPEECH`."""
    readings: dict[int, Reading] = field(default_factory=dict)
    phrases: list[tuple[Option, float]] = field(default_factory=list)
    lemmas: dict[int, dict[str, float]] = field(default_factory=dict)
    """How likely each is, for the words that may have several."""


def choose(tagged: Tagged, acronyms: set[str]) -> list[Target]:
    """The longest likely phrases, and then the words that are left."""
    sentence, tags, given = tagged.sentence, tagged.tags, tagged.sentence.analysis
    taken = {index for one in sentence.targets for index in range(one.first, one.stop)}
    found: list[Target] = []
    alone: dict[int, float] = {}

    def add(lemma: str, pos: str, first: int, stop: int, chance: float) -> Target:
        target = Target(sentence.target_id(first), lemma, pos, first, stop)
        target.found, target.numbered, target.detection = True, True, chance
        target.proper = tags[stop - 1].pos in (PROPN, NAME) and not sentence.words[first].islower()
        found.append(target)
        return target

    longest = sorted(tagged.phrases, key=lambda one: (one[0].first - one[0].stop, -one[1]))
    for option, chance in longest:
        covered = {*range(option.first, option.stop), option.last}
        chance = 1.0 if tags[option.last].pos == PARTICLE and option.pos == VERB else chance
        phrasal = option.pos == VERB and tagged.forms[option.last] in PARTICLES
        least = _PHRASAL_VERB if phrasal else _UNIT
        if chance >= least and taken.isdisjoint(covered):
            add(option.lemma, option.pos, option.first, option.stop, chance)
            taken |= covered
            if option.last >= option.stop and not tags[option.last].given:
                tags[option.last] = Tag("ADP")  # As in Universal Dependencies.
        elif taken.isdisjoint(covered):
            alone.update({index: min(alone.get(index, 1.0), 1 - chance) for index in covered})
    for index, reading in tagged.readings.items():
        adposition = given and given[index].pos == "ADP"
        if not (index in taken or adposition or sentence.words[index] in acronyms):
            if index in tagged.lemmas:
                reading = _narrowed(reading, tagged.lemmas[index])
            chance = reading.probability * alone.get(index, 1.0)
            target = add(reading.lemmas[0], reading.pos, index, index + 1, chance)
            target.other_lemmas = reading.lemmas[1:]
    return found


def _narrowed(reading: Reading, chances: dict[str, float]) -> Reading:
    """To the likely lemmas, between which the sense then decides."""
    total = sum(chances.values()) + 1e-12
    best, *others = sorted(chances, key=chances.__getitem__, reverse=True)
    lemmas = (best, *(one for one in others if chances[one] >= RUNNER_UP * total))
    share = sum(map(chances.__getitem__, lemmas)) / total
    return Reading(lemmas, reading.pos, reading.probability * share)

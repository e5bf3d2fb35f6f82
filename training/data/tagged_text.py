"""Text as the reader of raw text would cut it, with what its labels say of each word's class."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from esc_cli.document import Sentence, Target
from esc_cli.inventory.base import ADJ, ADV, NOUN, VERB, normal_lemma
from esc_cli.inventory.wordnet import wordnet
from esc_cli.text.features import is_proper
from esc_cli.text.morphology import base_forms
from esc_cli.text.tagging import AUX, CLASSES, FUNCTION_CLASSES, NAME, PROPN
from esc_cli.text.tokens import words_around

from .parsing import Parsed

Classes = frozenset[str]
"""A label often leaves several open."""

ANY, FUNCTION = frozenset(CLASSES), frozenset(FUNCTION_CLASSES)

# SemCor gives every name one of these lemmas, which no other corpus does.
_NAME_LEMMAS = frozenset(["person", "group", "location"])
_AUXILIARIES = frozenset("be have do 's 're 'm 've 'd".split())
_MODALS = frozenset("will would can could may might must shall should 'll ca wo cannot".split())
# Taggers take these for the nouns or adverbs that they are spelled like.
_PRONOUNS = frozenset("mine yours his hers ours theirs i me us he it who".split())
PREPOSITIONS = [
    phrase.split("_")
    for phrase in """according_to ahead_of apart_from as_for aside_from because_of by_means_of
    by_virtue_of contrary_to depending_on due_to except_for in_addition_to in_case_of in_front_of
    in_lieu_of in_light_of in_spite_of in_terms_of in_view_of instead_of irrespective_of
    on_account_of on_behalf_of owing_to prior_to pursuant_to regardless_of thanks_to
    with_regard_to with_respect_to""".split()
]
_SIMPLE_PREPOSITIONS = ("despite", "after", "during", "without")


@dataclass
class Tagged:
    sentence: Sentence
    """With no targets."""
    classes: list[Classes]
    targets: list[Target] = field(default_factory=list)
    complete: Classes = frozenset()
    """The parts of speech in which all that has a sense is marked."""
    fixed: list[tuple[str, ...]] = field(default_factory=list)
    """Its phrases that act as one function word, such as `in spite of`."""
    parse: list[Parsed] = field(default_factory=list)


def is_name(target: Target, word: str) -> bool:
    return target.lemma in _NAME_LEMMAS and not re.fullmatch(
        f"{target.lemma}s?|people", word.lower()
    )


def from_senses(sentences: Sequence[Sentence]) -> Iterator[Tagged]:
    """A corpus such as SemCor, some of whose texts mark only verbs."""
    whole = {one.document for one in sentences for target in one.targets if target.pos == NOUN}
    for sentence in sentences:
        text, spans = sentence.layout()
        pieces, places = words_around(text, spans)
        words = [text[start:end] for start, end in pieces]
        complete = ANY if sentence.document in whole else frozenset([VERB])
        tagged = Tagged(raw(sentence.id, words, sentence.document), [], complete=complete)
        marked = {index: one for one in sentence.targets for index in range(one.first, one.stop)}
        tags = [one.pos for one in sentence.analysed() or ()] or [""] * len(places)
        for index, (first, stop) in enumerate(places):
            if (target := marked.get(index)) is None:
                before_verb = index + 1 in marked and marked[index + 1].pos == VERB
                classes = _unmarked(words[first:stop], tags[index], complete, before_verb)
                tagged.classes += [classes] * (stop - first)
                if classes <= FUNCTION and stop - first > 1:
                    tagged.fixed.append(tuple(map(str.lower, words[first:stop])))
            elif index == target.first:
                moved = replace(target, first=first, stop=places[target.stop - 1][1])
                tagged.classes += _marked(moved, words[first : moved.stop])
                tagged.targets.append(moved)
        yield tagged


def _marked(target: Target, words: list[str]) -> list[Classes]:
    """A name that WordNet has becomes a target with its own lemma."""
    if is_name(target, words[0]):
        target.lemma = normal_lemma(" ".join(words))
        if target.lemma != "person" and is_proper(wordnet().lookup(target.lemma, NOUN)):
            return [frozenset([PROPN] if len(words) == 1 else [PROPN, NAME])] * len(words)
        target.pos = NAME
        return [frozenset([NAME]) if word[:1].isupper() else ANY for word in words]
    capital = target.pos == NOUN and words[-1][:1].isupper()
    senses = wordnet().lookup(target.lemma, NOUN) if capital else ()
    own = {PROPN} if is_proper(senses[:1]) else {PROPN, NOUN} if is_proper(senses) else {target.pos}
    if len(words) == 1:
        return [frozenset(own)]
    rest = [ANY] * (len(words) - 1)
    if target.pos == VERB:
        return [frozenset(own), *rest]
    return [
        *rest,
        frozenset(own) if target.pos == NOUN and len(words) == 2 and not capital else ANY,
    ]


def _unmarked(words: list[str], tag: str, complete: Classes, before_verb: bool) -> Classes:
    """The tags of unmarked words are rough, and some content words have lost their senses."""
    form = words[0].lower()
    if not any(map(str.isalnum, "".join(words))):
        return frozenset(["PUNCT", "X", "PART", "CCONJ"])
    if len(words) == 1 and tag == VERB and (form in _MODALS or is_auxiliary(form)):
        return frozenset([AUX])
    if len(words) == 2 and words[1] == "to" and before_verb:
        return FUNCTION
    if complete != ANY:
        return ANY if tag == VERB else ANY - {VERB}
    if tag not in (NOUN, VERB, ADJ, ADV, "NUM", "X") or words[0] in _PRONOUNS:
        return FUNCTION
    if len(words) > 1:
        return FUNCTION if tag in (ADJ, ADV) and words[-1] in ("of", "to", "as", "than") else ANY
    return FUNCTION | {tag} | ({NAME, PROPN} if words[0][:1].isupper() else set())


def is_auxiliary(form: str) -> bool:
    return not _AUXILIARIES.isdisjoint(base_forms(form, VERB))


def with_complex_prepositions(tagged: Sequence[Tagged]) -> Iterator[Tagged]:
    """Copies of sentences with a preposition of several words in place of a simple one.

    Corpora have too few of them, and often tag their parts as content words.
    """
    rng = random.Random(0)
    for one in tagged:
        words = one.sentence.words
        places = [n for n, word in enumerate(words) if word.lower() in _SIMPLE_PREPOSITIONS]
        if places and one.classes[place := places[0]] <= FUNCTION:
            first, *rest = rng.choice(PREPOSITIONS)
            phrase = [first.capitalize() if words[place].istitle() else first, *rest]
            classes = [frozenset(["ADP"])] * len(phrase)
            yield Tagged(
                raw(one.sentence.id, [*words[:place], *phrase, *words[place + 1 :]], ""),
                [*one.classes[:place], *classes, *one.classes[place + 1 :]],
            )


def raw(name: str, words: list[str], document: str) -> Sentence:
    return Sentence(name, words, [], document, needs="targets")

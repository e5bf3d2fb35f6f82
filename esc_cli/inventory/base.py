"""What every inventory offers, and how lemmas and tags are spelled for look-up."""

from __future__ import annotations

import functools
import hashlib
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Literal

import msgspec

NOUN, VERB, ADJ, ADV = PARTS_OF_SPEECH = ("NOUN", "VERB", "ADJ", "ADV")

Relation = Literal["hypernyms", "hyponyms", "instance_of", "above", "near", "any"]
"""The first two include those of instances. `above` adds similar adjectives to the hypernyms,
`near` adds other concepts of like meaning, and `any` is every link, such as to parts."""

_TAGS = {
    tag: pos
    for pos, tags in {
        NOUN: "noun n propn nn nns nnp nnps np nps nn0 nn1 nn2 np0 subst",
        VERB: "verb v vb vbd vbg vbn vbp vbz vv vvb vvd vvg vvi vvn vvp vvz vt vi",
        ADJ: "adj adjective a s j jj jjr jjs aj0 ajc ajs",
        ADV: "adv adverb r rb rbr rbs av0",
    }.items()
    for tag in tags.split()
}


@functools.lru_cache(maxsize=1024)
def normal_pos(tag: str) -> str | None:
    """Map a Universal, Penn, CLAWS5 or WordNet tag to one of `PARTS_OF_SPEECH`."""
    return _TAGS.get(tag.strip().rstrip(".").lower())


def normal_lemma(lemma: str) -> str:
    """Spell a lemma as inventories index it: lower case, with underscores between words."""
    if lemma.isascii() and lemma.isalpha():
        return lemma.lower()
    return "_".join(unicodedata.normalize("NFC", lemma).lower().replace("’", "'").split())


def without_accents(lemma: str) -> str:
    """As WordNet spells `café` and `œuvre`."""
    if lemma.isascii():
        return lemma
    letters = unicodedata.normalize("NFKD", lemma.replace("œ", "oe").replace("æ", "ae"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def normal_key(key: str) -> str:
    """Drop the adjective marker that some corpora leave in a satellite's sense key."""
    return re.sub(r"\((?:a|p|ip)\)(?=:\d\d$)", "", key) if "(" in key else key


class Sense(msgspec.Struct, frozen=True, eq=False, gc=False, array_like=True):
    """One meaning of one word."""

    id: str
    lemma: str
    pos: str
    gloss: str
    synset: str | None = None
    supersense: str | None = None
    synonyms: tuple[str, ...] = ()
    """All words of the synset, this one included, in the inventory's order."""
    hypernym: str | None = None
    examples: tuple[str, ...] = ()
    rank: int | None = None
    """1 for a word's commonest sense, where the inventory is ordered by frequency."""
    count: int = 0
    paper_gloss: str | None = None
    """The gloss as the ESCHER paper cuts it, where that differs."""
    nltk: str | None = None
    """NLTK's name for the WordNet 3.0 synset, as `bank.n.01`."""
    ili: str | None = None
    """The concept's id in the Collaborative Interlingual Index, as `i85041`."""
    linked: Sense | None = None
    """For a sense of another wordnet, the built-in one's with the same ILI id: of the same lemma
    if it has one, else of the synset's first word. A model knows the sense by it."""

    @property
    def concept(self) -> str:
        """What synonymous senses share."""
        return self.synset or self.id

    @property
    def capitalised(self) -> bool:
        """Whether the inventory spells the word only with a capital in this sense."""
        spellings = [word for word in self.synonyms if word.lower() == self.lemma]
        return bool(spellings) and self.lemma not in spellings

    @property
    def fingerprint(self) -> int:
        """Names the concept in a model, so that a reworded sense is not taken for a known one."""
        digest = hashlib.blake2b(f"{self.concept}\t{self.gloss}".encode(), digest_size=8).digest()
        return int.from_bytes(digest, "little", signed=True)


class Inventory(ABC):
    """A dictionary of senses."""

    name: str
    built_in = False
    """It is esc's own WordNet, maybe with senses added."""

    @property
    @abstractmethod
    def signature(self) -> str:
        """Changes whenever the content does."""

    @abstractmethod
    def lookup(self, lemma: str, pos: str) -> tuple[Sense, ...]:
        """The senses of a lemma and part of speech, both in normal spelling."""

    @abstractmethod
    def sense(self, sense_id: str) -> Sense | None:
        """The sense with this id."""

    @abstractmethod
    def words(self) -> Iterator[tuple[str, str]]:
        """Every lemma, with its part of speech."""

    @abstractmethod
    def starting_with(self, prefix: str) -> list[tuple[str, str]]:
        """The lemmas that start with `prefix`, with their parts of speech."""

    @abstractmethod
    def supersenses(self) -> set[str]:
        """All that its senses have."""

    def irregular(self, form: str, pos: str) -> list[str]:
        """The lemmas of which the inventory lists this as a form."""
        return []

    def related(self, concept: str, relation: Relation) -> tuple[str, ...]:
        """The concepts that the inventory links to this one."""
        return ()

    @abstractmethod
    def synset(self, name: str) -> tuple[Sense, ...]:
        """The senses of the synset with this id, NLTK name or ILI id."""

    def resolve(self, name: str) -> tuple[Sense, ...]:
        """What an id of any kind names: one sense, all senses of a synset, or nothing."""
        sense = self.sense(name)
        return (sense,) if sense else self.synset(name)

    def sense_of(self, name: str, lemma: str) -> Sense | None:
        """The sense with this id, or the sense of `lemma` among those that it names."""
        lemma = normal_lemma(lemma)
        return self.sense(name) or next((s for s in self.resolve(name) if s.lemma == lemma), None)

    def kinds(self, concept: str) -> set[str]:
        """A `Sense.concept`, and those of all its kinds and instances at any depth."""
        found, waiting = {concept}, [concept]
        while waiting:
            below = set(self.related(waiting.pop(), "hyponyms")) - found
            found |= below
            waiting += below
        return found

    def candidates(self, lemma: str, tag: str) -> tuple[Sense, ...]:
        """The senses of a lemma and tag as a corpus spells them."""
        pos, lemma = normal_pos(tag), normal_lemma(lemma)
        if not pos:
            return ()
        return self.lookup(lemma, pos) or self.lookup(without_accents(lemma), pos)

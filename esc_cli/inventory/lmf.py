"""WN-LMF 1.0 to 1.4, the XML of Open English WordNet and its kin."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from esc_cli.errors import InputError
from esc_cli.inventory.base import normal_lemma, normal_pos
from esc_cli.inventory.dictionary import Record
from esc_cli.inventory.wordnet import wordnet
from esc_cli.io.source import Source
from esc_cli.io.xml_events import Element, events, local_name

_ELEMENTS = (
    "LexicalResource Lexicon LexiconExtension Extends "
    "LexicalEntry ExternalLexicalEntry Synset ExternalSynset"
).split()
_UP = ("hypernym", "instance_hypernym")
_DOWN = ("hyponym", "instance_hyponym")


@dataclass(frozen=True, slots=True)
class _Lexicon:
    source: str
    english: bool = True
    base: str | None = None
    """The lexicon that this one extends."""

    def lacks(self, what: str, line: int | None) -> InputError:
        problem = f"the file has no {what}"
        if self.base:
            problem = (
                f"this extends the lexicon {self.base}, and needs its {what}; "
                "give that lexicon with --inventory and this file with --add-senses"
            )
        return InputError(self.source, line, problem)


@dataclass(slots=True)
class _Entry:
    """This and the next two are filled by their own element and by extensions, in any order."""

    lemma: str | None = None
    pos: str = ""
    forms: tuple[str, ...] = ()
    senses: int = 0


@dataclass(slots=True)
class _Sense:
    lexicon: _Lexicon | None = None
    line: int | None = None
    entry: str = ""
    synset: str = ""
    rank: int | None = None
    count: int = 0
    examples: tuple[str, ...] = ()


@dataclass(slots=True)
class _Synset:
    defined: bool = False
    gloss: str = ""
    ili: str | None = None
    supersense: str | None = None
    members: str = ""
    examples: tuple[str, ...] = ()


class Lexicons:
    """The lexicons and extensions of one or more files, as one wordnet."""

    def __init__(self) -> None:
        self.hierarchy: dict[tuple[str, str], None] = {}
        """Pairs of a synset and its hypernym."""
        self._entries: dict[str, _Entry] = {}
        self._senses: dict[str, _Sense] = {}
        self._synsets: dict[str, _Synset] = {}

    def read(self, source: Source) -> None:
        lexicon, root = _Lexicon(source.name), ""
        for chunk in events(source, _ELEMENTS):
            for kind, element in chunk or ():
                name = local_name(element)
                if kind == "start":
                    root = root or name
                    if name in ("Lexicon", "LexiconExtension"):
                        language = element.get("language", "en").lower().partition("-")[0]
                        lexicon = _Lexicon(source.name, language in ("en", "eng"))
                elif name == "Extends":
                    base = f"{element.get('ref') or element.get('id')}:{element.get('version')}"
                    lexicon = _Lexicon(source.name, lexicon.english, base)
                elif name in ("LexicalEntry", "ExternalLexicalEntry"):
                    self._entry(element, lexicon)
                    element.clear()
                elif name in ("Synset", "ExternalSynset"):
                    self._synset(element, name == "Synset")
                    element.clear()
        if root != "LexicalResource":
            problem = "an XML dictionary must be WN-LMF, whose root is <LexicalResource>"
            raise InputError(source.name, 1, problem)

    def _entry(self, element: Element, lexicon: _Lexicon) -> None:
        entry_id = element.get("id") or f"#{len(self._entries)}"
        entry = self._entries.setdefault(entry_id, _Entry())
        for child in element:
            name = local_name(child)
            if name == "Lemma":
                if entry.lemma is not None:
                    problem = f"the id {entry_id} is used twice"
                    raise InputError(lexicon.source, element.sourceline, problem)
                entry.lemma, entry.pos = child.get("writtenForm", ""), child.get("partOfSpeech", "")
            elif name == "Form":
                entry.forms += (child.get("writtenForm", ""),)
            elif name in ("Sense", "ExternalSense"):
                sense = self._senses.setdefault(child.get("id", ""), _Sense())
                for detail in child:
                    if (part := local_name(detail)) == "Example":
                        sense.examples += (_text(detail),)
                    elif part == "Count":
                        sense.count += _number(_text(detail))
                if name == "Sense":
                    if sense.lexicon:
                        problem = f"the id {child.get('id')} is used twice"
                        raise InputError(lexicon.source, child.sourceline, problem)
                    entry.senses += 1
                    sense.lexicon, sense.line, sense.entry = lexicon, child.sourceline, entry_id
                    sense.synset = child.get("synset", "")
                    sense.rank = _number(child.get("n", "")) or entry.senses

    def _synset(self, element: Element, own: bool) -> None:
        name = element.get("id", "")
        synset = self._synsets.setdefault(name, _Synset())
        gloss = ""
        for child in element:
            part = local_name(child)
            if part == "SynsetRelation":
                if (kind := child.get("relType")) in _UP:
                    self.hierarchy[name, child.get("target", "")] = None
                elif kind in _DOWN:
                    self.hierarchy[child.get("target", ""), name] = None
            elif part == "Example":
                synset.examples += (_text(child),)
            elif part in ("Definition", "ILIDefinition"):  # The DTD puts them in this order.
                gloss = gloss or _text(child)
        if gloss and (own or not synset.gloss):
            synset.gloss = gloss
        if own:
            ili = element.get("ili", "")  # `in` only proposes a new concept.
            synset.defined, synset.ili = True, ili if re.fullmatch(r"i\d+", ili) else None
            synset.members = element.get("members", "")
            synset.supersense = element.get("lexfile") or _subject(element)

    def records(self) -> Iterator[Record]:
        """A word that an English lexicon has takes no senses from those of other languages."""
        senses = [(name, one, one.lexicon) for name, one in self._senses.items() if one.lexicon]
        members: dict[str, list[str]] = {}
        for name, sense, lexicon in senses:
            if self._entries[sense.entry].lemma is None:
                raise lexicon.lacks(f"entry {sense.entry} with a lemma", sense.line)
            if sense.synset not in self._synsets or not self._synsets[sense.synset].defined:
                raise lexicon.lacks(f"synset {sense.synset}", sense.line)
            members.setdefault(sense.synset, []).append(name)
        words = {synset: self._words(synset, names) for synset, names in members.items()}
        hypernyms = {below: words[up][0] for below, up in reversed(self.hierarchy) if up in words}
        english = set()
        if not all(lexicon.english for *_, lexicon in senses):
            english = {self._word(sense) for _, sense, lexicon in senses if lexicon.english}
        for name, sense, lexicon in senses:
            if not lexicon.english and self._word(sense) in english:
                continue
            entry, synset = self._entries[sense.entry], self._synsets[sense.synset]
            yield Record(
                lexicon.source,
                sense.line,
                name,
                entry.lemma or "",
                entry.pos,
                gloss=synset.gloss
                or _linked_gloss(synset.ili, entry.pos)
                or ", ".join(words[sense.synset]),
                synset=sense.synset,
                supersense=synset.supersense,
                synonyms=words[sense.synset],
                hypernym=hypernyms.get(sense.synset),
                examples=tuple([one.strip('"') for one in sense.examples + synset.examples if one]),
                frequency=sense.count,
                rank=sense.rank,
                ili=synset.ili,
                forms=entry.forms,
            )

    def _word(self, sense: _Sense) -> tuple[str, str | None]:
        entry = self._entries[sense.entry]
        return normal_lemma(entry.lemma or ""), normal_pos(entry.pos)

    def _words(self, synset: str, senses: list[str]) -> tuple[str, ...]:
        """In the order of `members`, which has the ids of senses or of entries."""
        if len(senses) > 1:
            places = {name: at for at, name in enumerate(self._synsets[synset].members.split())}
            last = len(places)
            senses.sort(key=lambda one: places.get(one, places.get(self._senses[one].entry, last)))
        return tuple(self._entries[self._senses[one].entry].lemma or "" for one in senses)


def _text(element: Element) -> str:
    """What is around any comment or pronunciation within it."""
    text = element.text or ""
    if len(element):
        text += "".join(part.tail or "" for part in element)
    return text.strip()


def _subject(element: Element) -> str | None:
    """Version 1.0 has the supersense in `dc:subject`."""
    return next((value for key, value in element.items() if key.endswith("}subject")), None)


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 16 else 0


def _linked_gloss(ili: str | None, tag: str) -> str | None:
    return next((s.gloss for s in wordnet().synset(ili or "") if s.pos == normal_pos(tag)), None)

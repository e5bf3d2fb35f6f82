"""WN-LMF, the XML of Open English WordNet and its kin."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from esc_cli.errors import InputError
from esc_cli.inventory.dictionary import Entry
from esc_cli.io.source import Source
from esc_cli.io.xml_events import Element, events, local_name


class _Synset(NamedTuple):
    gloss: str
    supersense: str | None
    hypernym: str | None
    examples: tuple[str, ...]


def entries(source: Source) -> Iterator[Entry]:
    """Senses keep their LMF ids, and their order within an entry, which wordnets mean."""
    senses: list[Entry] = []
    synsets: dict[str, _Synset] = {}
    for chunk in events(source):
        for kind, element in chunk or ():
            name = local_name(element) if kind == "end" else ""
            if name == "LexicalEntry":
                senses += _senses(element)
            elif name == "Synset":
                synsets[element.get("id", "")] = _synset(element)
            else:
                continue
            element.clear()
    members: dict[str | None, list[str]] = {}
    for sense in senses:
        members.setdefault(sense.synset, []).append(sense.lemma)
    for sense in senses:
        synset = synsets.get(sense.synset or "")
        if synset is None:
            raise InputError(source.name, sense.line, f"the file has no synset {sense.synset}")
        words = tuple(members[sense.synset])
        yield sense._replace(
            gloss=synset.gloss or ", ".join(words),
            supersense=synset.supersense,
            synonyms=words,
            hypernym=members[synset.hypernym][0]
            if synset.hypernym and synset.hypernym in members
            else None,
            examples=sense.examples + synset.examples,
        )


def _texts(element: Element, child: str) -> tuple[str, ...]:
    found = ((one.text or "").strip().strip('"') for one in element.iterfind("{*}" + child))
    return tuple(filter(None, found))


def _senses(entry: Element) -> Iterator[Entry]:
    lemma = entry.find("{*}Lemma")
    word, pos = (
        ("", "") if lemma is None else (lemma.get("writtenForm", ""), lemma.get("partOfSpeech", ""))
    )
    for rank, sense in enumerate(entry.iterfind("{*}Sense"), 1):
        yield Entry(
            sense.sourceline,
            sense.get("id", ""),
            word,
            pos,
            gloss="",
            synset=sense.get("synset"),
            examples=_texts(sense, "Example"),
            frequency=sum(int(count) for count in _texts(sense, "Count") if count.isdecimal()),
            rank=rank,
        )


def _synset(element: Element) -> _Synset:
    relations = element.iterfind("{*}SynsetRelation")
    above = (
        one.get("target")
        for one in relations
        if one.get("relType") in ("hypernym", "instance_hypernym")
    )
    return _Synset(
        gloss=(element.findtext("{*}Definition") or "").strip(),
        supersense=element.get("lexfile"),
        hypernym=next(above, None),
        examples=_texts(element, "Example"),
    )

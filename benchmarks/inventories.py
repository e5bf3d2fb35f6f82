"""What it costs in F1 to give WordNet as a WN-LMF file, and some senses through --add-senses."""

from __future__ import annotations

import itertools
import random
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import click
from common import data_option
from lxml import etree

from esc_cli import Annotator
from esc_cli.formats.answers import gold_of
from esc_cli.formats.fields import tabulated
from esc_cli.formats.keys import Keys
from esc_cli.formats.reading import Reader
from esc_cli.inventory.base import Sense
from esc_cli.inventory.wordnet import wordnet
from esc_cli.scoring.score import Score, percent


def write_lmf(path: Path, senses: Iterable[Sense], ids: dict[str, str]) -> Path:
    """Only the ILI ids tie the file to WordNet: its senses and synsets have ids of their own."""
    root = etree.Element("LexicalResource")
    lexicon = etree.SubElement(root, "Lexicon", id="x", language="en", version="1")
    entries: dict[tuple[str, str], etree._Element] = {}
    synsets: dict[str, dict[str, Sense]] = {}
    for sense in senses:
        spelling = next(word for word in sense.synonyms if word.lower() == sense.lemma)
        if (word := (spelling, sense.concept[-1])) not in entries:
            entries[word] = etree.SubElement(lexicon, "LexicalEntry", id=f"x-w{len(entries)}")
            form = spelling.replace("_", " ")
            etree.SubElement(entries[word], "Lemma", writtenForm=form, partOfSpeech=word[1])
        values = {"id": ids[sense.id], "synset": f"x-{sense.ili}", "n": str(sense.rank)}
        element = etree.SubElement(entries[word], "Sense", values)
        if sense.count:
            etree.SubElement(element, "Count").text = str(sense.count)
        synsets.setdefault(sense.concept, {})[spelling] = sense
    firsts = {concept: next(iter(members.values())) for concept, members in synsets.items()}
    for concept, sense in firsts.items():
        members = (synsets[concept].get(word) for word in sense.synonyms)
        values = {"id": f"x-{sense.ili}", "ili": sense.ili or "", "lexfile": sense.supersense or ""}
        values["members"] = " ".join(ids[member.id] for member in members if member)
        element = etree.SubElement(lexicon, "Synset", values)
        etree.SubElement(element, "Definition").text = sense.gloss
        for above in filter(None, map(firsts.get, wordnet().related(concept, "hypernyms"))):
            etree.SubElement(element, "SynsetRelation", relType="hypernym", target=f"x-{above.ili}")
        for example in sense.examples:
            etree.SubElement(element, "Example").text = example
    etree.indent(root)
    etree.ElementTree(root).write(path, encoding="UTF-8", xml_declaration=True)
    return path


def write_table(path: Path, senses: Iterable[Sense], ids: dict[str, str]) -> Path:
    """No more than a user would give: no synset, no ILI id and no count."""
    rows = (f"{sense.lemma}\t{sense.pos}\t{ids[sense.id]}\t{sense.gloss}\n" for sense in senses)
    path.write_text("lemma\tpos\tid\tgloss\n" + "".join(rows), encoding="utf-8")
    return path


class Test:
    """A test set, or its first sentences."""

    def __init__(self, corpus: Path, sentences: int | None) -> None:
        self.corpus, self.sentences = str(corpus), sentences
        targets = [target for sentence in self._read() for target in sentence.targets]
        whole = gold_of(self.corpus)
        self.gold = {target.id: whole[target.id] for target in targets if target.id in whole}
        self.candidates = {one.id: wordnet().candidates(one.lemma, one.pos) for one in targets}

    def _read(self) -> Iterable[Any]:
        return itertools.islice(Reader().sentences(self.corpus), self.sentences)

    def answers(self, keys: dict[str, str], **settings: Any) -> Keys:
        """`keys` has the sense key for each id of the files."""
        sentences = Annotator(**settings).sentences(self._read())
        targets = (target for sentence in sentences for target in sentence.targets)
        return {one.id: {keys.get(one.sense, one.sense)} for one in targets if one.sense}

    def f1(self, answers: Keys, ids: Collection[str] | None = None) -> str:
        return f"{percent(Score.of(self.gold, answers, ids).f1, 2):.2f}"


@click.command()
@data_option
@click.option("-m", "--model")
@click.option("--mode")
@click.option("--threads", type=int)
@click.option("--sentences", type=int, help="A quick run: so many of each set, with their words.")
@click.option("--seed", default=0, help="Of the choice of senses that are taken out.")
def main(data: Path, sentences: int | None, seed: int, **settings: Any) -> None:
    test = Test(data / "eval/ALL.data.xml", sentences)
    dev = Test(data / "eval/elexis-dev.data.xml.gz", sentences)
    words = wordnet().words()
    if sentences:
        met = (senses for one in (test, dev) for senses in one.candidates.values())
        words = iter(sorted({(senses[0].lemma, senses[0].pos) for senses in met if senses}))
    senses = [sense for word in list(words) for sense in wordnet().lookup(*word)]
    ids = {sense.id: f"x-s{number}" for number, sense in enumerate(senses)}
    keys = {own: key for key, own in ids.items()}
    occurring = sorted(set().union(*dev.gold.values()) & ids.keys())
    out = set(random.Random(seed).sample(occurring, len(occurring) // 10))

    with tempfile.TemporaryDirectory() as scratch:
        whole = write_lmf(Path(scratch, "whole.xml"), senses, ids)
        inventories: dict[str, dict[str, Any]] = {"built in": {}, "WN-LMF": {"inventory": whole}}
        rows = [["WordNet 3.0", "F1 on ALL"]]
        for name, files in inventories.items():
            rows.append([name, test.f1(test.answers(keys, **settings, **files))])
        print(tabulated(rows, markdown=True), end="\n\n", flush=True)

        kept, given = ([one for one in senses if (one.id in out) == side] for side in (False, True))
        inventories[f"WN-LMF, {len(out):,} senses through --add-senses"] = {
            "inventory": write_lmf(Path(scratch, "most.xml"), kept, ids),
            "add_senses": write_table(Path(scratch, "added.tsv"), given, ids),
        }
        right = {name for name, gold in dev.gold.items() if gold & out}
        wrong = {name for name in dev.gold if any(one.id in out for one in dev.candidates[name])}
        parts = {"F1 on elexis-dev": dev.gold, "one is right": right, "one is wrong": wrong - right}
        rows = [["WordNet 3.0", *(f"{name} ({len(part):,})" for name, part in parts.items())]]
        for name, files in inventories.items():
            answers = dev.answers(keys, **settings, **files)
            rows.append([name, *(dev.f1(answers, part) for part in parts.values())])
        print(tabulated(rows, markdown=True))
        print("\nThe last two columns are of targets that have one of those senses as a candidate.")


if __name__ == "__main__":
    main()

"""The figures of the model card. All but those of `fit` are taken through the command line."""

from __future__ import annotations

import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from common import ESC, data_option, measure, natural_text, sentences_of

from esc_cli import Annotator
from esc_cli.engine.question import Question
from esc_cli.formats.answers import read_answers
from esc_cli.formats.fields import tabulated
from esc_cli.formats.reading import Reader
from esc_cli.inventory.wordnet import wordnet
from esc_cli.pipeline.find import Find
from esc_cli.pipeline.passages import passages

PARTS = ("modes", "amended", "elexis", "wiktionary", "fit", "text", "elexis_text", "wic", "cases")

# Sentences whose right reading is plain to people, with the senses that they must get in order.
_CASES = {
    "The bank by the river bank closed.": ["bank%1:14:00::", "bank%1:17:01::"],
    "Ms Crane drove the crane.": ["crane%1:06:00::"],
    "Turkey exports turkey.": ["turkey%1:15:00::"],
}
_CLOUDS = [
    "cloud\tnoun\tcloud.1\ta visible mass of water droplets floating in the sky\n",
    "cloud\tnoun\tcloud.2\tremote servers that store data and run software over the internet\n",
]
_HEADER = "lemma\tpos\tid\tgloss\n"


class Bench:
    def __init__(self, data: Path, scratch: Path, model: str | None, device: str) -> None:
        self.data, self.scratch, self.model, self.device = data, scratch, model, device
        self.options = ["--device", device] + (["-m", model] if model else [])
        self.corpus, self.keys = data / "eval/ALL.data.xml", data / "eval/ALL.gold.key.txt"
        self.gold = read_answers(str(self.keys))

    def annotate(self, source: Path, name: str, *options: str) -> Path:
        output = self.scratch / f"{name}.jsonl"
        measure(
            [*ESC, "annotate", str(source), "-o", str(output), "--no-fit", *self.options, *options]
        )
        return output

    def modes(self, mode: str) -> Iterator[str]:
        output = self.annotate(self.corpus, mode, "--mode", mode)
        training = self.data / "train/semcor.data.xml.gz"
        slices = ["--corpus", str(self.corpus), "--train", str(training), "--markdown"]
        yield measure([*ESC, "score", str(self.keys), str(output), *slices, "--decimals=2"]).output
        for name in ("ALL-no-wn1st", "ALL-no-semcor"):
            yield self._f1(name, output)
        found = [target for _, target in _targets(output)]
        right = np.array([target["sense"] in self.gold[target["id"]] for target in found])
        sure = np.array([target["confidence"] for target in found])
        ambiguous = np.array([len(wordnet().candidates(t["lemma"], t["pos"])) > 1 for t in found])
        error = calibration_error(sure[ambiguous], right[ambiguous])
        yield f"ECE on ambiguous targets: {error:.3f}"
        rows = [["--min-confidence", "coverage", "precision"]]
        for least in (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95):
            kept = sure >= least
            rows.append([str(least), f"{100 * kept.mean():.1f}", f"{100 * right[kept].mean():.1f}"])
        yield tabulated(rows, markdown=True)

    def text(self, mode: str, name: str = "ALL", suffix: str = "") -> Iterator[str]:
        """A gold target counts only if a target with exactly its span has its sense.

        Confidence is judged on the found targets that overlap a gold one.
        """
        text, ids = natural_text(sentences_of(self.data / f"eval/{name}.data.xml{suffix}"))
        gold = read_answers(str(self.data / f"eval/{name}.gold.key.txt"))
        marked = {place for span in ids for place in range(*span)}
        source = self.scratch / "prose.txt"
        source.write_text(text, encoding="utf-8")
        found, judged = 0, []
        for offset, target in _targets(self.annotate(source, "text", "--mode", mode)):
            span = offset + target["start"], offset + target["end"]
            found += span in ids
            if "sense" in target and not marked.isdisjoint(range(*span)):
                judged.append(
                    (target["confidence"], target["sense"] in gold.get(ids.get(span), ()))
                )
        sure, right = np.array(judged).T
        yield f"{name} as raw text: {100 * right.sum() / len(gold):.2f}"
        yield f"spans found: {found / len(ids):.1%}"
        yield f"ECE: {calibration_error(sure, right):.3f}"
        yield f"right at 0.95 or more: {right[sure >= 0.95].mean():.1%} of {(sure >= 0.95).sum()}"

    def elexis_text(self, mode: str) -> Iterator[str]:
        return self.text(mode, "elexis-dev", ".gz")

    def amended(self, mode: str) -> Iterator[str]:
        source = self.data / "eval/ALLamended.data.xml.gz"
        yield self._f1("ALLamended", self.annotate(source, "amended", "--mode", mode))

    def elexis(self, mode: str) -> Iterator[str]:
        source = self.data / "eval/elexis-dev.data.xml.gz"
        yield self._f1("elexis-dev", self.annotate(source, "elexis", "--mode", mode))

    def wiktionary(self, mode: str) -> Iterator[str]:
        source, senses = (self.data / f"eval/wiktionary-dev.{end}.gz" for end in ("jsonl", "tsv"))
        output = self.annotate(source, "wiktionary", "--mode", mode, "--inventory", str(senses))
        yield self._f1("wiktionary-dev", output)

    def fit(self, mode: str) -> Iterator[str]:
        """Each ambiguous target without its right senses, against without a wrong one."""
        sets = {"elexis-dev": ("data.xml", None), "wiktionary-dev": ("jsonl", "tsv")}
        for name, (corpus, dictionary) in sets.items():
            stem, rng = self.data / "eval" / name, random.Random(0)
            senses = dictionary and f"{stem}.{dictionary}.gz"
            annotator = Annotator(self.model, mode=mode, device=self.device, inventory=senses)
            gold, present, missing = read_answers(f"{stem}.gold.key.txt"), [], []
            for name_of_target, asked in _questions(annotator, f"{stem}.{corpus}.gz"):
                wrong = [sense for sense in asked.senses if sense.id not in gold[name_of_target]]
                if 0 < len(wrong) < len(asked.senses):
                    left_out = rng.choice(wrong)
                    present.append(asked.among([s for s in asked.senses if s is not left_out]))
                    missing.append(asked.among(wrong))
            high, low = (
                np.array(annotator.engine.decider.decide(one).fits) for one in (present, missing)
            )
            yield f"area under the curve of fit, {name}: {(high[:, None] > low).mean():.3f}"

    def _f1(self, name: str, output: Path) -> str:
        gold = self.data / f"eval/{name}.gold.key.txt"
        result = measure([*ESC, "score", str(gold), str(output), "--json", "--decimals=2"]).output
        return f"{name}: {json.loads(result)['f1']}"

    def wic(self, _: str) -> Iterator[str]:
        pairs, gold = (str(self.data / f"wic/mcl/test.en-en.{end}") for end in ("data", "gold"))
        result = measure([*ESC, "wic", pairs, "--gold", gold, "--json", *self.options]).output
        yield f"MCL-WiC test: {json.loads(result)['accuracy']}"

    def cases(self, mode: str) -> Iterator[str]:
        for text, senses in _CASES.items():
            yield self._case(text, senses, "--mode", mode, "--lemma", senses[0].partition("%")[0])
        path, text = self.scratch / "clouds.tsv", "We moved the database to the cloud."
        for rows in (_CLOUDS, _CLOUDS[::-1]):
            path.write_text(_HEADER + "".join(rows), encoding="utf-8")
            yield self._case(text, ["cloud.2"], "--mode", mode, "--inventory", str(path))

    def _case(self, text: str, senses: list[str], *options: str) -> str:
        command = [*ESC, "annotate", "-q", "-f", "key", *self.options, *options]
        found = measure(command, text).output.split()[1::2]
        return f"{'right' if found[: len(senses)] == senses else 'WRONG'}: {text} {' '.join(found)}"


def _questions(annotator: Annotator, path: str) -> Iterator[tuple[str, Question]]:
    sentences = Find(annotator.inventory).each(Reader().sentences(path))
    for passage in passages(sentences, annotator.engine.passage_words):
        for sentence in passage.sentences:
            for target in sentence.targets:
                senses = annotator.inventory.candidates(target.lemma, target.pos)
                yield target.id, passage.question(sentence, target, senses)


def _targets(path: Path) -> Iterator[tuple[int, dict]]:
    with path.open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            yield from ((record.get("offset"), target) for target in record["targets"])


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """The gap between confidence and accuracy, averaged over bins of equal width."""
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, confidence - right)).sum() / len(right))


@click.command()
@data_option
@click.option("--part", "parts", multiple=True, type=click.Choice(PARTS), default=PARTS)
@click.option("--mode", "modes", multiple=True, default=["balanced"], show_default=True)
@click.option("-m", "--model")
@click.option("--device", default="auto")
def main(
    data: Path, parts: tuple[str, ...], modes: tuple[str, ...], model: str | None, device: str
) -> None:
    """Score a model on ALL, the development sets and MCL-WiC."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data, Path(scratch), model, device)
        for part in parts:
            for mode in modes[:1] if part == "wic" else modes:
                print(f"## {part}, {mode}", *getattr(bench, part)(mode), sep="\n\n", flush=True)


if __name__ == "__main__":
    main()

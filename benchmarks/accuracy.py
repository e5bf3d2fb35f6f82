"""The figures of the model card, all through the command line."""

from __future__ import annotations

import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from common import ESC, data_option, measure, natural_text, sentences_of

from esc_cli.formats.answers import read_answers
from esc_cli.formats.fields import tabulated
from esc_cli.inventory.wordnet import wordnet

PARTS = ("modes", "text", "dictionary", "wic", "cases")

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
    def __init__(self, data: Path, scratch: Path, options: list[str]) -> None:
        self.data, self.scratch, self.options = data, scratch, options
        self.corpus, self.keys = data / "eval/ALL.data.xml", data / "eval/ALL.gold.key.txt"
        self.gold = read_answers(str(self.keys))

    def annotate(self, source: Path, name: str, *options: str) -> Path:
        output = self.scratch / f"{name}.jsonl"
        measure([*ESC, "annotate", str(source), "-o", str(output), *self.options, *options])
        return output

    def modes(self, mode: str) -> Iterator[str]:
        output = self.annotate(self.corpus, mode, "--mode", mode)
        training = self.data / "train/semcor.data.xml.gz"
        slices = ["--corpus", str(self.corpus), "--train", str(training), "--markdown"]
        yield measure([*ESC, "score", str(self.keys), str(output), *slices, "--decimals=2"]).output
        for name in ("ALL-no-wn1st", "ALL-no-semcor"):
            gold = self.data / f"eval/{name}.gold.key.txt"
            result = measure([*ESC, "score", str(gold), str(output), "--json"]).output
            yield f"{name}: {json.loads(result)['f1']}"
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

    def text(self, mode: str) -> Iterator[str]:
        """A gold target counts only if a target with exactly its span has its sense."""
        text, ids = natural_text(sentences_of(self.corpus))
        source = self.scratch / "ALL.txt"
        source.write_text(text, encoding="utf-8")
        found = right = 0
        for offset, target in _targets(self.annotate(source, "text", "--mode", mode)):
            if name := ids.get((offset + target["start"], offset + target["end"])):
                found += 1
                right += target["sense"] in self.gold[name]
        yield f"ALL as raw text: {100 * right / len(self.gold):.1f}"
        yield f"spans found: {found / len(ids):.1%}"

    def dictionary(self, mode: str) -> Iterator[str]:
        """WordNet as a plain dictionary: opaque ids, shuffled rows, and nothing but glosses."""
        senses = [sense for word in list(wordnet().words()) for sense in wordnet().lookup(*word)]
        random.Random(0).shuffle(senses)
        rows = (f"{s.lemma}\t{s.pos}\tx{n}\t{s.gloss}\n" for n, s in enumerate(senses))
        path = self.scratch / "wordnet.tsv"
        path.write_text(_HEADER + "".join(rows), encoding="utf-8")
        output = self.annotate(self.corpus, "dictionary", "--mode", mode, "--inventory", str(path))
        right = sum(
            senses[int(t["sense"][1:])].id in self.gold[t["id"]] for _, t in _targets(output)
        )
        yield f"ALL with WordNet as a user's dictionary: {100 * right / len(self.gold):.1f}"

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


def _targets(path: Path) -> Iterator[tuple[int, dict]]:
    with path.open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            yield from ((record["offset"], target) for target in record["targets"])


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
    """Score a model on ALL and MCL-WiC."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data, Path(scratch), ["--device", device] + (["-m", model] if model else []))
        for part in parts:
            for mode in modes[:1] if part == "wic" else modes:
                print(f"## {part}, {mode}", *getattr(bench, part)(mode), sep="\n\n", flush=True)


if __name__ == "__main__":
    main()

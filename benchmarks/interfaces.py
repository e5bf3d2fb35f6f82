"""Every way into and out of esc, on a small input and a large one, to show which is slowest."""

from __future__ import annotations

import csv
import functools
import itertools
import json
import random
import re
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

import click
from common import ESC, data_option, measure, natural_text

from esc_cli.document import Sentence
from esc_cli.formats import formats, input_formats, output_formats
from esc_cli.formats.answers import gold_of
from esc_cli.formats.fields import tabulated
from esc_cli.formats.reading import Reader
from esc_cli.inventory.wordnet import wordnet
from esc_cli.jobs.output import Output

_SEMCOR = "train/semcor.data.xml.gz"
_SMALL = 200
_GENRES = ("press", "fiction", "science")
_ANNOTATE = [*ESC, "annotate", "-q", "--mode=fast", "--device=cpu", "--threads=1"]

_ONE_BY_ONE = """
import sys
{setup}
for line in open(sys.argv[1], encoding="utf-8"):
    {call}
"""
_CALLERS = {
    "API": _ONE_BY_ONE.format(
        setup="import esc_cli; tagger = esc_cli.Annotator(mode='fast', device='cpu', threads=1)",
        call="list(tagger.text(line))",
    ),
    "spaCy": _ONE_BY_ONE.format(
        setup="import spacy; nlp = spacy.blank('en'); "
        "nlp.add_pipe('esc', config={'mode': 'fast', 'device': 'cpu'})",
        call="nlp(line)",
    ),
}


class Corpus:
    """The start of SemCor, up to `size` targets, written in each form when it is first needed.

    It is tagged with its gold senses and random confidences, so that the cases which read or write
    tagged text time the format and not the model. Those that need the model get a part of it.
    """

    def __init__(self, sentences: list[Sentence], size: int, folder: Path) -> None:
        self.sentences, self.folder = _first(sentences, size), folder
        self.targets = sum(len(sentence.targets) for sentence in self.sentences)
        self.size = size
        self.part = _first(sentences, max(size // 20, 1))
        self.lines = [natural_text([sentence])[0].strip() for sentence in self.part]
        self.words = sum(len(sentence.words) for sentence in self.part)
        folder.mkdir()

    def tagged(self, format: str) -> str:
        writer = formats()[format].writer
        path = self.folder / f"tagged{formats()[format].suffixes[0]}"
        if writer and not path.exists():
            with path.open("wb") as file:
                output = Output(writer(), file)
                output.write(list(self.sentences))
                output.end()
        return str(path)

    def untagged(self, format: str) -> str:
        path, lines = self.folder / f"untagged.{format}", self.lines
        if format == "parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.table({"text": lines}), path)
        elif format in ("csv", "tsv"):
            with path.open("w", newline="", encoding="utf-8") as file:
                rows = [("text", "row"), *zip(lines, itertools.count())]
                csv.writer(file, "excel" if format == "csv" else "excel-tab").writerows(rows)
        elif format == "jsonl":
            self.write(path, [json.dumps({"text": line}) for line in lines])
        elif format == "tei":
            body = [f"<p>{escape(line)}</p>" for line in lines]
            root = '<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body>'
            self.write(path, [root, *body, "</body></text></TEI>"])
        elif format == "fews":
            labelled = (
                "{}<WSD>{}</WSD>{}".format(*one.in_context(target, 100))
                + f"\t{target.lemma}.{target.pos.lower()}.0"
                for one in self.part
                for target in one.targets[:1]
            )
            self.write(path, list(labelled))
        else:
            self.write(path, lines)
        return str(path)

    def pairs(self) -> str:
        """Each is a sentence's first target, beside the same one in a shortened sentence."""
        lines = []
        for sentence in self.part:
            words = [word.replace(" ", "_") for word in sentence.words]
            for target in sentence.targets[:1]:
                texts = " ".join(words), " ".join(words[: target.stop])
                lines.append(
                    "\t".join([target.lemma, "N", f"{target.first}-{target.first}", *texts])
                )
        return self.write(self.folder / "pairs.txt", lines)

    def dictionary(self) -> str:
        rows = (f"word{n // 2}\tnoun\tsense{n}\tmeaning number {n}" for n in range(self.size))
        return self.write(self.folder / "dictionary.tsv", ["lemma\tpos\tid\tgloss", *rows])

    def tiny_files(self, count: int) -> str:
        for number in range(count):
            self.write(self.folder / "tiny" / f"{number}.txt", ["A river."])
        return str(self.folder / "tiny")

    def write(self, path: Path, lines: list[str]) -> str:
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return str(path)


def _first(sentences: list[Sentence], targets: int) -> list[Sentence]:
    totals = itertools.accumulate((len(one.targets) for one in sentences), initial=0)
    return [one for one, before in zip(sentences, totals, strict=False) if before < targets]


def read_semcor(path: Path, targets: int) -> list[Sentence]:
    gold, chance, sentences = gold_of(str(path)), random.Random(0), []
    with closing(Reader().sentences(str(path))) as stream:
        for sentence in stream:
            sentence.source = None
            sentence.metadata["genre"] = random.Random(sentence.document).choice(_GENRES)
            for target in sentence.targets:
                target.sense = min(gold[target.id])
                target.entry = wordnet().sense(target.sense)
                target.confidence, target.fit = chance.random(), chance.random()
            sentences.append(sentence)
            if (targets := targets - len(sentence.targets)) <= 0:
                break
    return sentences


class Case(NamedTuple):
    name: str
    amount: int
    unit: str
    command: Callable[[], list[str]]
    """Writes the input, and gives the command line."""


def format_cases(corpus: Corpus) -> Iterator[Case]:
    """The table of formats decides the cases, so that a new format is measured at once."""
    out = f"{corpus.folder}/out"

    def convert(source: str, format: str) -> list[str]:
        return [*_ANNOTATE, corpus.tagged(source), "-f", format, "-o", out]

    def tag(format: str) -> list[str]:
        return [*_ANNOTATE, corpus.untagged(format), f"--input-format={format}", "-fkey", "-o", out]

    for name, format in input_formats().items():
        if format.writer:
            command = functools.partial(convert, name, "key")
            yield Case(f"read tagged {name}", corpus.targets, "targets", command)
    for name in output_formats():
        command = functools.partial(convert, "jsonl", name)
        yield Case(f"write {name}", corpus.targets, "targets", command)
    for name in ("text", "lines", "jsonl", "csv", "tsv", "parquet", "tei", "fews"):
        yield Case(f"tag {name}", corpus.words, "words", functools.partial(tag, name))


def corpus_cases(corpus: Corpus) -> Iterator[Case]:
    def ask(question: str, format: str = "jsonl", times: int = 1) -> list[str]:
        command, *options = question.split()
        files = [corpus.tagged(format)] * times
        return [*ESC, command, *files, *options, "-qo", f"{corpus.folder}/out"]

    for question in (
        "count -f tsv",
        "count --level supersense",
        "count --by genre -f tsv",
        "count --by genre -f html",
        "find --lemma bank",
        "find --under animal.n.01 -f tsv",
        "find --best 3 --pos verb",
        "find --doubtful 100",
        "find --misfits 100",
        "find --pos noun",
    ):
        yield Case(question, corpus.targets, "targets", functools.partial(ask, question))
        # Each distinct sense costs a look-up and a row. In a larger corpus most of them recur.
        again = functools.partial(ask, question, times=5)
        yield Case(f"{question}, five times over", 5 * corpus.targets, "targets", again)
    yield Case("count from xml", corpus.targets, "targets", lambda: ask("count", "xml"))


def other_cases(corpus: Corpus) -> Iterator[Case]:
    def score(format: str) -> list[str]:
        return [*ESC, "score", corpus.tagged("key"), corpus.tagged(format)]

    def correct() -> list[str]:
        rows = "--corrections", corpus.tagged("tsv")
        return [*_ANNOTATE, corpus.tagged("jsonl"), *rows, "-o", f"{corpus.folder}/out.key"]

    def one_by_one(caller: str) -> list[str]:
        return [sys.executable, "-c", _CALLERS[caller], corpus.untagged("lines")]

    def tiny(output: str) -> list[str]:
        return [*_ANNOTATE, corpus.tiny_files(files), "-fjsonl", "-o", f"{corpus.folder}/{output}"]

    sentences, files = len(corpus.lines), max(corpus.size // 20, 1)
    for format in ("key", "jsonl"):
        yield Case(f"score {format}", corpus.targets, "targets", functools.partial(score, format))
    yield Case("corrections", corpus.targets, "rows", correct)
    pairs = Path(corpus.pairs())
    wic = [*ESC, "wic", str(pairs), "--device=cpu", "--threads=1"]
    yield Case("wic", len(pairs.read_text(encoding="utf-8").splitlines()), "pairs", lambda: wic)
    senses = [*ESC, "senses", "word0", "--inventory"]
    yield Case("load a dictionary", corpus.size, "senses", lambda: [*senses, corpus.dictionary()])
    for caller in _CALLERS:
        command = functools.partial(one_by_one, caller)
        yield Case(f"{caller}, a sentence a call", sentences, "sentences", command)
    yield Case("tiny files into one", files, "files", lambda: tiny("out.jsonl"))
    yield Case("tiny files into a folder", files, "files", lambda: tiny("job/"))


def cpu_seconds() -> float:
    """Of the processes that this one has run. Unlike wall time, it hardly depends on other load."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(case: Case) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    command, before = case.command(), cpu_seconds()
    megabytes = measure(command).megabytes
    return cpu_seconds() - before, megabytes


@click.command()
@data_option
@click.option(
    "--size",
    type=click.IntRange(10 * _SMALL, 225_000),
    default=200_000,
    help="Targets or senses in the large input. Cases that run the model get a twentieth.",
)
@click.option("--only", default="", metavar="REGEX", help="Run only the cases with such a name.")
def main(data: Path, size: int, only: str) -> None:
    """Measure on one thread, in fast mode. The rate leaves out start-up, which `small` shows."""
    sentences = read_semcor(data / _SEMCOR, size)
    rows = [["interface", "small, CPU s", "large", "CPU s", "a CPU second", "peak MB"]]
    with tempfile.TemporaryDirectory() as scratch:
        corpora = [Corpus(sentences, one, Path(scratch, str(one))) for one in (_SMALL, size)]
        cases = [[*format_cases(c), *corpus_cases(c), *other_cases(c)] for c in corpora]
        for small, large in zip(*cases, strict=True):
            if re.search(only, large.name):
                (start, _), (seconds, megabytes) = timed(small), timed(large)
                gain = seconds - start  # Of a small size, it may be lost in the noise.
                rate = f"{(large.amount - small.amount) / gain:,.0f}" if gain > 0.05 else ""
                figures = [f"{start:.2f}", f"{large.amount:,} {large.unit}", f"{seconds:.2f}", rate]
                rows.append([large.name, *figures, f"{megabytes:,.0f}"])
                click.echo("  ".join(rows[-1]), err=True)
    print(tabulated(rows, markdown=True))


if __name__ == "__main__":
    main()

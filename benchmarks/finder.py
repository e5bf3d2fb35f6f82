"""Clear errors in finding targets, on Universal Dependencies' English Web Treebank as raw text."""

from __future__ import annotations

import json
import shlex
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
from common import ESC, data_option, measure

from esc_cli.document import Analysis
from esc_cli.formats.reading import Reader
from esc_cli.inventory.base import ADJ, ADV, NOUN, VERB
from esc_cli.inventory.wordnet import wordnet

Word = tuple[int, int, Analysis]

FUNCTION = "function words and auxiliaries made targets"
CONFUSED = "nouns confused with other classes"
MISSED = "nouns, verbs and adjectives of WordNet missed"


def prose(path: Path) -> tuple[str, list[Word]]:
    """The treebank's text in its own paragraphs, and where each word lies."""
    text, words = "", []
    for sentence in Reader().sentences(str(path)):
        text += "\n\n" if sentence.starts_paragraph or sentence.starts_document else " "
        own, spans = sentence.layout()
        pairs = zip(spans, sentence.analysis, strict=True)
        words += [(len(text) + start, len(text) + end, one) for (start, end), one in pairs]
        text += own
    return text + "\n", words


def is_function_word(word: Analysis) -> bool:
    """WordNet has the copula and `not`, and sense-tagged corpora mark them."""
    closed = word.pos in ("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")
    return closed and word.relation != "cop" and word.lemma != "not"


def errors(words: list[Word], targets: list[dict]) -> Iterator[tuple[str, int, int]]:
    """Each with its place in the text."""
    at = {place: word for word in words for place in range(*word[:2])}
    covered = set()
    for target in targets:
        start, end = target["start"], target["end"]
        own = {at[place] for place in range(start, end) if place in at}
        covered |= own
        classes = {word.pos for _, _, word in own}
        content = len(own) == 1 and classes <= {NOUN, VERB, ADJ, ADV}
        if all(is_function_word(word) for _, _, word in own):
            yield FUNCTION, start, end
        elif content and (NOUN in classes) != (target["pos"] == NOUN):
            yield CONFUSED, start, end
    yield from ((MISSED, *word[:2]) for word in wanted(words) if word not in covered)


def wanted(words: list[Word]) -> list[Word]:
    content = (word for word in words if word[2].pos in (NOUN, VERB, ADJ))
    return [word for word in content if wordnet().candidates(word[2].lemma, word[2].pos)]


@click.command()
@data_option
@click.option("--esc", default=shlex.join(ESC), help="The command to measure.")
@click.option("--mode", default="balanced", show_default=True)
@click.option("--show", is_flag=True, help="List the errors.")
def main(data: Path, esc: str, mode: str, show: bool) -> None:
    """Count the errors that no convention of tagging explains."""
    text, words = prose(data / "tags/ewt-dev.conllu.gz")
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "ewt.txt")
        source.write_text(text, encoding="utf-8")
        command = [*shlex.split(esc), "annotate", str(source), "-f", "jsonl", "--mode", mode]
        output = measure(command).output
    targets = [
        target | {edge: record["offset"] + target[edge] for edge in ("start", "end")}
        for record in map(json.loads, output.rstrip().split("\n"))
        for target in record["targets"]
    ]
    found = list(errors(words, targets))
    for kind, start, end in found if show else ():
        context = f"{text[max(0, start - 30) : start]}[{text[start:end]}]{text[end : end + 30]}"
        print(kind.split()[-1], " ".join(context.split()), sep="\t")
    counts = Counter(kind for kind, _, _ in found)
    for kind in (FUNCTION, CONFUSED, MISSED):
        print(f"{kind}: {counts[kind]}")
    print(f"all: {len(found)}")
    print(f"precision: {1 - (counts[FUNCTION] + counts[CONFUSED]) / len(targets):.1%}")
    print(f"recall: {1 - counts[MISSED] / len(wanted(words)):.1%}")


if __name__ == "__main__":
    main()

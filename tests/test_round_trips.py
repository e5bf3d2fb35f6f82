"""Nothing is lost on the way through any two formats that can hold it."""

import itertools
import json
import re

import pytest
from helpers import DATA, EXAMPLES, esc, scored, write
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from esc_cli import Sentence, Target
from esc_cli.formats import formats
from esc_cli.formats.reading import Reader
from esc_cli.jobs.output import Output

pytestmark = pytest.mark.usefixtures("here")

CORPUS_FORMATS = ["xml", "jsonl", "conllu", "vrt"]

NAMES = st.sampled_from(["note", "genre", "confidence", "skipped", "ranking", "gloss", "fit", "n"])
TEXT = st.text("a1 |=\\<&\"'é#_", max_size=5).map(lambda text: " ".join(text.split()))
FIELDS = st.dictionaries(NAMES, TEXT | st.sampled_from(["0.500", "high"]), max_size=3)
# A word or phrase, and for a target its lemma, tag and any given sense.
WORDS = st.sampled_from(
    [
        ("the", None),
        ("<", None),
        ("#", None),
        ("lake", None),
        ("rivers", ("river", "NNS", None)),
        ("Earth", ("Earth", "NOUN", "earth%1:17:00::")),
        ("ice cream", ("ice cream", "n", None)),
        ("hot dogs", ("dog", "NOUN", "dog%1:05:00::")),
        ("looked", ("look_up", "VERB", None)),
        ("selfies", ("selfie", "NOUN", None)),
        ("cloud", ("cloud", "NOUN", "my|cloud 2")),
        ("thus", ("so", "XYZ", "mine")),
    ]
)
SENTENCES = st.tuples(st.lists(st.tuples(WORDS, FIELDS), min_size=1, max_size=5), FIELDS)
DOCUMENTS = st.lists(st.tuples(st.lists(SENTENCES, min_size=1, max_size=2), FIELDS), max_size=3)


def built(documents):
    numbers = itertools.count()
    for document, (sentences, metadata) in enumerate(documents):
        metadata = metadata | {"file": "a b/c.txt"}
        for index, (parts, fields) in enumerate(sentences):
            sentence = Sentence(f"s{next(numbers)}", [], [], f"doc {document}", fields=fields)
            sentence.metadata, sentence.starts_document = metadata, not index
            for (phrase, lexeme), own in parts:
                first = len(sentence.words)
                sentence.words += phrase.split()
                if lexeme:
                    lemma, pos, sense = lexeme
                    stop = len(sentence.words)
                    target = Target(f"t{next(numbers)}", lemma, pos, first, stop, sense, fields=own)
                    sentence.targets.append(target)
            yield sentence


def facts(sentences):
    return [
        (
            (one.document, one.starts_document, one.metadata, one.id, one.fields, one.layout()[0]),
            [
                (
                    (t.id, one.in_context(t, 0)[1], one.spans[t.first][0], t.lemma, t.pos),
                    (t.sense, t.confidence and round(t.confidence, 3), t.skipped, t.fields or {}),
                )
                for t in one.targets
            ],
        )
        for one in sentences
    ]


def saved(annotator, items, format, path):
    with path.open("wb") as file:
        output = Output(formats()[format].writer(), file)
        for window in annotator.windows(items):
            output.write(window)
        output.end()
    return str(path)


@pytest.mark.parametrize("second", CORPUS_FORMATS)
@pytest.mark.parametrize("first", CORPUS_FORMATS)
@settings(max_examples=20, phases=[Phase.generate])
@given(DOCUMENTS)
def test_a_corpus_survives_any_two_formats(annotator, tmp_path_factory, first, second, documents):
    folder = tmp_path_factory.getbasetemp()
    original = list(annotator.sentences(built(documents)))
    expected = facts(original)
    path = saved(annotator, original, first, folder / f"first.{first}")
    path = saved(annotator, Reader().read([path]), second, folder / f"second.{second}")
    assert facts(annotator.file(path)) == expected


@pytest.mark.parametrize("name", CORPUS_FORMATS)
def test_annotating_our_own_output_again_changes_nothing(name):
    options = ["--mode", "fast", "--top-k", "2", "--min-confidence", "0.6"]
    esc("annotate", EXAMPLES / "story.txt", *options, "-o", f"out.{name}")
    with open(f"out.{name}", encoding="utf-8") as first:
        assert esc("annotate", f"out.{name}", *options, "-f", name).stdout == first.read()


@pytest.mark.parametrize("name", CORPUS_FORMATS)
def test_a_ranking_survives_conversion(name):
    path = write("in.txt", "The bank.")
    first = esc("annotate", path, "--top-k", "3", "-f", "jsonl").stdout
    esc("annotate", write("in.jsonl", first), "-o", f"out.{name}")
    again = json.loads(esc("annotate", f"out.{name}", "-f", "jsonl").stdout)
    assert again["targets"][0]["ranking"] == json.loads(first)["targets"][0]["ranking"]


@pytest.mark.parametrize("name", ["tsv", "csv", "parquet"])
@settings(max_examples=15, phases=[Phase.generate])
@given(DOCUMENTS)
def test_a_table_holds_every_target(annotator, tmp_path_factory, name, documents):
    def rows(sentences):
        return [
            (one.document, t.id, one.in_context(t, 0)[1], t.lemma, t.pos, t.sense, t.skipped)
            for one in sentences
            for t in one.targets
        ]

    original = list(annotator.sentences(built(documents)))
    expected = rows(original)
    path = saved(annotator, original, name, tmp_path_factory.getbasetemp() / f"table.{name}")
    assert rows(annotator.file(path)) == expected


def test_names_that_a_format_cannot_have_are_changed_and_their_values_kept():
    record = {"id": "a", "text": "A river.", "first name": "Jo", "first_name": "Al", "2": [1, None]}
    output = esc("annotate", write("in.jsonl", json.dumps(record))).stdout
    tag = '<text id="a" _first_name="Jo" first_name="Al" _2="[1,null]" file="in.jsonl">'
    assert tag in output


@pytest.mark.real_data
def test_all_scores_the_same_from_every_format():
    gold = DATA / "eval/ALL.gold.key.txt"
    esc("annotate", DATA / "eval/ALL.data.xml", "--mode", "fast", "-o", "0.xml", "--keys", "0.key")
    expected, path = scored(gold, "0.key")["f1"], "0.xml"
    for name in ["conllu", "vrt", "jsonl", "xml", "csv", "parquet", "tsv"]:
        result = esc("annotate", path, "-o", f"1.{name}", "--keys", "1.key")
        assert re.match("7,253 targets: 0 tagged, 7,253 kept", result.stderr)
        path = f"1.{name}"
        assert scored(gold, "1.key")["f1"] == scored(gold, path)["f1"] == expected

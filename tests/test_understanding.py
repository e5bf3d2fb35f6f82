"""A reader understands its input or refuses it."""

import json

import pytest
from helpers import CORPUS, corpus, esc, failure, keys, records, targets, write

from esc_cli.formats.reading import Reader
from esc_cli.pipeline.windows import cut_windows

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("csv", 'id,review\n1,"A river, a bank."\n2,Fine.\n', "--text-column"),
        ("tsv", "pos\tA river.\nneg\tA bank.\n", "--text-column"),
        ("json", '[\n {"text": "A river."}\n]', "JSON, not JSON Lines"),
        ("json", '{\n "text": "A river."\n}', "JSON, not JSON Lines"),
        ("html", "<!DOCTYPE html><title>A river</title>", "this is HTML"),
        ("html", "<div>A river</div>", "this is HTML"),
        ("rtf", r"{\rtf1\ansi A river.}", "this is RTF"),
        ("xml", "<notes>\n<note>A river.</note></notes>", "<notes> holds no <sentence>"),
        ("xml", "<corpus><text>A river.</text></corpus>", "holds no <sentence>"),
        ("xml", "<corpus><sentence>A river.</sentence></corpus>", "holds no <instance>"),
        ("xml", '<corpus><sentence><word surface_form="a"/></sentence></corpus>', "are <word>"),
        ("tsv", "# A title\nA <WSD>fir</WSD>\tfir.noun.0\n", ":1: expected a text with <WSD>"),
        ("jsonl", '{"body": "A river."}', "--text-column: body"),
    ],
)
def test_what_is_not_prose_is_not_tagged_as_prose(suffix, text, message):
    for name in (f"in.{suffix}", "in.txt", "in"):
        assert message in failure("annotate", write(name, text))
    assert records("in", "--input-format", "text")


@pytest.mark.parametrize(
    "text",
    [
        "Well, a river.\nYes, a lake.\n",
        "\tA river runs.\n\tA lake lies.\n",
        "[1] A river.",
        "<jo> a river\n<al> a lake\n",
        "river\nlake\n",
        '["A river," he wrote.]',
    ],
)
def test_prose_that_looks_a_little_like_a_format_is_prose(text):
    assert "river%1:17:00::" in keys(write("in.txt", text)).values()


@pytest.mark.parametrize("name", ["out.json", "out.xlsx", "out.txt", "out.ods.gz"])
def test_an_extension_of_no_format_is_refused(here, name):
    assert "jsonl (.jsonl)" in failure("annotate", CORPUS, "-o", name)
    assert not list(here.iterdir())
    esc("annotate", CORPUS, "-o", name, "-f", "key", "--mode", "fast")


@pytest.mark.parametrize("name", ["out", "tmp.x7Kq2mZp0a", "tagged.out", "run.2"])
def test_a_name_that_promises_nothing_gets_xml(here, name):
    esc("annotate", write("in.txt", "A river."), "-o", name)
    assert (here / name).read_text().startswith("<?xml")


def test_a_record_of_several_sentences_is_split():
    text = "It rained.  Is it raining? Have you eaten?"
    found = records(write("in.jsonl", json.dumps({"id": 7, "text": text, "genre": "chat"})))
    assert [[t["lemma"] for t in one["targets"]] for one in found] == [["rain"], ["rain"], ["eat"]]
    assert [(one["id"], one["document"], one["genre"]) for one in found] == [
        (f"7.s00{n}", "7", "chat") for n in range(3)
    ]
    assert all(text[one["offset"] :].startswith(one["text"]) for one in found)
    assert [one.starts_document for one in Reader().sentences("in.jsonl")] == [True, False, False]


def test_offsets_counted_in_utf16_are_an_error():
    record = {
        "text": "😀😀 The bank is shut",
        "targets": [{"start": 9, "end": 13, "lemma": "bank"}],
    }
    assert "in.jsonl:1: 'nk i' is part of a word" in failure(
        "annotate", write("in.jsonl", json.dumps(record))
    )
    record = {"text": "riverbanks", "targets": [{"start": 5, "end": 10, "lemma": "bank"}]}
    assert targets(write("in.jsonl", json.dumps(record)))[0]["sense"].startswith("bank%")


def test_missing_values_from_pandas_are_read():
    lines = ['{"text": null}', '{"text": NaN, "id": NaN}', '{"text": "A river.", "stars": NaN}']
    found = records(write("in.jsonl", "\n".join(lines)))
    assert [len(one["targets"]) for one in found] == [0, 0, 1]
    assert (found[0]["text"], found[2]["stars"]) == (None, None)


@pytest.mark.parametrize("name", ["jsonl", "conllu", "vrt"])
def test_our_own_output_of_an_empty_instance_is_read(name):
    esc("annotate", write("in.xml", corpus("a /river/NOUN b")), "-o", f"out.{name}")
    assert keys(f"out.{name}") == {"t0": "river%1:17:00::"}


def test_half_a_character_is_an_error_with_its_line():
    assert "in.jsonl:1: a \\u escape" in failure(
        "annotate", write("in.jsonl", r'{"text": "\ud83d"}')
    )


def test_two_sentences_of_conllu_need_a_blank_line_between_them():
    path = write("in.conllu", ("1\ta" + "\t_" * 8 + "\n") * 2)
    assert "in.conllu:2: word 1 starts a sentence" in failure("annotate", path)


JUNK = "x" * 500_000


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.jsonl", f'{{"text": "a", "html": "{JUNK}"}}\n' * 30),
        ("in.xml", corpus(*"a" * 30).replace("<wf>", f"<!--{JUNK}--><wf>")),
        ("in.xml", corpus(*"a" * 30).replace("<sentence", f"<!--{JUNK}--><sentence")),
        ("in.conllu", (f"# note = {JUNK}\n1\ta" + "\t_" * 8 + "\n\n") * 30),
        ("in.csv", "text,html\n" + f"a,{JUNK}\n" * 30),
    ],
    ids=range(5),
)
def test_what_is_only_carried_along_counts_towards_a_window(name, text):
    windows = list(cut_windows(Reader().read([str(write(name, text))]), 16_000, 90))
    assert max(sum(hasattr(item, "words") for item in window) for window in windows) <= 10


def test_a_second_root_leaves_its_attributes_on_its_texts():
    second = corpus("lake/lake/NOUN").replace('lang="en"', 'source="mun"').replace("t0", "u0")
    esc("annotate", write("in.xml", corpus("river/river/NOUN") + second), "-o", "out.xml")
    assert [one.metadata.get("source") for one in Reader().sentences("out.xml")] == [None, "mun"]

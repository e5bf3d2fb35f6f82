import json

import pytest
from helpers import EXAMPLES, esc, failure, saved_variants, targets, write

from esc_cli.errors import InputError
from esc_cli.inventory.opening import open_inventory

pytestmark = pytest.mark.usefixtures("here")

HEADER = "lemma\tpos\tid\tgloss\n"
ROWS = ["cloud\tNOUN\tcloud.1\twater, in the sky\n", "cloud\tNOUN\t007\tremote servers\n"]
CLEAN = HEADER + "".join(ROWS)
AS_CSV = (
    'lemma,pos,id,gloss\ncloud,NOUN,cloud.1,"water, in the sky"\ncloud,NOUN,007,remote servers\n'
)

VARIANTS = saved_variants(CLEAN) | {
    "reversed": HEADER + "".join(reversed(ROWS)),
    "empty rows": "\n" + CLEAN.replace("sky\n", "sky\n\t\t\t\n\n"),
    "header case": CLEAN.replace(HEADER, "Lemma\tPOS\t ID \tGloss\n"),
    "other names": CLEAN.replace(HEADER, "Headword\tPart of speech\tSense ID\tDefinition\n"),
    "title": "My dictionary\n\n" + CLEAN,
    "extra columns": CLEAN.replace("\n", "\tnote\t\t\n"),
    "spaces and case": CLEAN.replace("cloud\tNOUN\t", " Cloud \tn.\t "),
    "repeated row": CLEAN + ROWS[0],
    "closed class": CLEAN + "of\tprep\tof.1\tbelonging to\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "header again": HEADER + ROWS[0] + HEADER + ROWS[1],
    "quoted cells": CLEAN.replace("water, in the sky", '"water,\nin the sky"'),
    "csv": AS_CSV,
    "line break in a cell": AS_CSV.replace("water, ", "water,\n"),
    "semicolons": CLEAN.replace("\t", ";"),
    "jsonl": "\n".join(
        json.dumps(dict(zip(HEADER.split(), row.strip().split("\t"), strict=True))) for row in ROWS
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_is_the_same_dictionary(name):
    senses = open_inventory(write("d", VARIANTS[name])).lookup("cloud", "NOUN")
    assert [(s.id, s.gloss) for s in senses] == [
        ("007", "remote servers"),
        ("cloud.1", "water, in the sky"),
    ]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("lemma\tpos\tid\n", 1, "missing: gloss"),
        (CLEAN + "sky\tNOUN\tsky.1\n", 4, "no gloss"),
        (CLEAN + "sky\tthing\tsky.1\tair\n", 4, "unknown part of speech 'thing'"),
        (CLEAN + "sky\tNOUN\t007\tair\n", 4, "already stands for"),
        (AS_CSV.replace('"', ""), 2, "more cells than headings"),
        (AS_CSV.replace('sky"', "sky"), 2, "quote is not closed"),
        ('{"lemma": "a", "pos": "n", "id": 1, "gloss": "b"}\n{"lemma"', 2, "bad JSON"),
        ('lemma,pos,id,gloss\na,n,1,"big\nb,n,2,12"\n', 2, "runs on into the next rows"),
        (HEADER, None, "no senses"),
    ],
)
def test_an_error_names_the_line(text, line, message):
    with pytest.raises(InputError, match=message) as caught:
        open_inventory(write("d", text))
    assert caught.value.line == line


@pytest.mark.parametrize(
    "glosses",
    [
        ['"big" or 5" wide'],
        ['"a slope', "a firm", 'a board of 12"', "a row"],
        ['"a slope', "a firm"],
        ['"a slope', '"a firm', '"'],
    ],
)
def test_quotes_in_a_tsv_gloss_are_text(glosses):
    rows = "".join(f"bank\tn\t{n}\t{gloss}\n" for n, gloss in enumerate(glosses))
    senses = open_inventory(write("d", HEADER + rows)).lookup("bank", "NOUN")
    assert {int(sense.id): sense.gloss for sense in senses} == dict(enumerate(glosses))


def test_a_dictionary_has_an_encoding_of_its_own():
    path = write("d", CLEAN.replace("remote", "café").encode("cp1252"))
    assert "d:3: this is not UTF-8 text" in failure("senses", "007", "--inventory", path)
    assert "café" in esc("senses", "007", "--inventory", path, "--encoding", "cp1252").stdout
    text = write("in.txt", "A naïve cloud.")
    assert "--inventory-encoding" in failure("annotate", text, "--inventory", path)
    [found] = targets(text, "--inventory", path, "--inventory-encoding", "cp1252", "--mode=fast")
    assert found["word"] == "cloud"


def test_added_senses_extend_wordnet():
    rows = "cloud\tn\tcloud.x\tremote servers\nselfie stick\tn\tstick.x\ta pole for a camera\n"
    path = write("d", HEADER + rows)
    inventory, own = open_inventory(None, path), open_inventory(None)
    assert inventory.lookup("cloud", "NOUN")[:-1] == own.lookup("cloud", "NOUN")
    assert inventory.lookup("cloud", "NOUN")[-1] is inventory.sense("cloud.x")
    assert inventory.resolve("bank.n.01") == own.resolve("bank.n.01")
    assert inventory.signature != own.signature
    text = write("in.txt", "Selfie sticks lay in the river.")
    found = targets(text, "--add-senses", path, "--mode", "fast")
    assert (found[0]["sense"], found[-1]["sense"]) == ("stick.x", "river%1:17:00::")


def test_an_added_sense_may_not_take_an_id_of_the_inventory():
    base, added = write("base", CLEAN), write("added", HEADER + "sky\tn\t007\tair\n")
    problem = failure("senses", "sky", "--inventory", base, "--add-senses", added)
    assert "added:2: in base, the id 007 stands for 'remote servers'" in problem
    assert len(open_inventory(base, base).lookup("cloud", "NOUN")) == 2


@pytest.mark.parametrize("mode", ["fast", "balanced", "full"])
def test_ids_come_out_unchanged_and_row_order_does_not_matter(mode):
    header, *rows = (EXAMPLES / "dictionary.tsv").read_text().splitlines(True)
    forward, backward = (
        targets(
            EXAMPLES / "story.txt",
            "--inventory",
            write("d", header + "".join(order)),
            "--mode",
            mode,
        )
        for order in (rows, rows[::-1])
    )
    assert forward == backward
    assert [target["sense"][:-2] for target in forward] == ["bank", "cloud", "cloud", "bank"]


def test_counts_are_a_prior():
    def sense(counts):
        rows = "".join(f"bank\tn\t{i}\ta place\t{count}\n" for i, count in enumerate(counts))
        return targets(
            write("in.txt", "A bank."), "--inventory", write("d", HEADER[:-1] + "\tcount\n" + rows)
        )[0]["sense"]

    assert (sense(["1,000", 0]), sense(["NA", 1000])) == ("0", "1")


def test_senses_of_a_word_a_form_or_a_key():
    assert len(esc("senses", "bank", "--pos", "noun").stdout.splitlines()) == 10
    assert "mouse%1:05:00::" in esc("senses", "mice").stdout
    assert "ice_cream%1:13:00::" in esc("senses", "Ice", "cream").stdout
    assert json.loads(esc("senses", "bank%1:14:00::", "--json").stdout)[0]["synset"] == "08420278-n"
    assert "motorcar%1:06:00::" in esc("senses", "car.n.01").stdout
    assert "bank.n.01" in esc("senses", "i85041").stdout
    assert "remote servers" in esc("senses", "007", "--inventory", write("d", CLEAN)).stdout
    assert "no word or sense 'selfie'" in failure("senses", "selfie")

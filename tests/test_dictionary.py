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
        (HEADER, None, "no senses"),
    ],
)
def test_an_error_names_the_line(text, line, message):
    with pytest.raises(InputError, match=message) as caught:
        open_inventory(write("d", text))
    assert caught.value.line == line


def test_quotes_in_a_tsv_gloss_are_text():
    inventory = open_inventory(write("d", HEADER + 'a\tn\t1\t"big" or 5" wide\n'))
    assert inventory.sense("1").gloss == '"big" or 5" wide'


LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "WN-LMF-1.1.dtd">
<LexicalResource><Lexicon id="x">
<LexicalEntry id="e1"><Lemma writtenForm="hot dog" partOfSpeech="n"/>
  <Sense id="x-hot_dog-2" synset="x-2-n"/>
  <Sense id="x-hot_dog-1" synset="x-1-n"><Count>3</Count></Sense>
</LexicalEntry>
<LexicalEntry id="e2"><Lemma writtenForm="frank" partOfSpeech="n"/>
  <Sense id="x-frank" synset="x-2-n"/></LexicalEntry>
<Synset id="x-1-n"><Definition>a show-off</Definition></Synset>
<Synset id="x-2-n" lexfile="noun.food"><Definition>a sausage</Definition>
  <Example>"a frank"</Example></Synset>
</Lexicon></LexicalResource>"""


def test_wn_lmf():
    first, second = open_inventory(write("wn.xml", LMF)).lookup("hot_dog", "NOUN")
    assert (first.id, first.synset, first.supersense) == ("x-hot_dog-2", "x-2-n", "noun.food")
    assert (first.synonyms, first.examples, second.count) == (("hot_dog", "frank"), ("a frank",), 3)
    [found] = targets(write("in.txt", "We ate two hot dogs."), "--inventory", "wn.xml")
    assert (found["word"], found["sense"][:9]) == ("hot dogs", "x-hot_dog")
    broken = write("wn.xml", LMF.replace('Synset id="x-1-n"', 'Synset id="y"'))
    assert "wn.xml:6: the file has no synset x-1-n" in failure(
        "senses", "frank", "--inventory", broken
    )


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

    assert (sense(["1,000", 0]), sense([0, 1000])) == ("0", "1")


def test_senses_of_a_word_a_form_or_a_key():
    assert len(esc("senses", "bank", "--pos", "noun").stdout.splitlines()) == 10
    assert "mouse%1:05:00::" in esc("senses", "mice").stdout
    assert "ice_cream%1:13:00::" in esc("senses", "Ice", "cream").stdout
    assert json.loads(esc("senses", "bank%1:14:00::", "--json").stdout)[0]["synset"] == "08420278-n"
    assert "remote servers" in esc("senses", "007", "--inventory", write("d", CLEAN)).stdout
    assert "no word or sense 'selfie'" in failure("senses", "selfie")

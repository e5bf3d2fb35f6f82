"""What the user supplied is theirs."""

import json

import pytest
from helpers import columns, corpus, esc, failure, keys, records, targets, write
from lxml import etree

from esc_cli.formats.reading import Reader

pytestmark = pytest.mark.usefixtures("here")

RIVER = "river%1:17:00::"


def conllu(*words, comments=""):
    """Each word is `FORM LEMMA UPOS XPOS` and maybe MISC."""
    rows = [(*word.split(), "_")[:5] for word in words]
    lines = (f"{n} {' '.join(row[:4])} _ _ _ _ {row[4]}\n" for n, row in enumerate(rows, 1))
    return comments + columns("".join(lines)) + "\n"


def lexemes(*arguments):
    return [f"{target['lemma']}.{target['pos']}" for target in targets(*arguments)]


def test_the_finder_works_around_a_given_sense():
    text = conllu("hot hot ADJ _", "dog dog NOUN _ Sense=dog%1:05:00::")
    hot, dog = targets(write("in.conllu", text))
    assert (hot["lemma"], dog["word"], dog["sense"]) == ("hot", "dog", "dog%1:05:00::")
    assert text.splitlines()[1] in esc("annotate", "in.conllu", "-f", "conllu").stdout.splitlines()


def test_a_given_span_is_read():
    text = conllu("muddy muddy ADJ _ Sense=mine|SenseEnd=2", "river river NOUN _")
    assert [(t["word"], t["sense"]) for t in targets(write("in.conllu", text))] == [
        ("muddy river", "mine")
    ]
    assert "in.conllu:1: SenseEnd=9" in failure(
        "annotate", write("in.conllu", text.replace("=2", "=9"))
    )
    inside = text.replace("_\n\n", "Sense=other\n\n")
    assert "in.conllu:2: this target lies within" in failure("annotate", write("in.conllu", inside))


def test_a_given_lemma_and_tag_are_never_overridden():
    text = conllu("PM p.m. NOUN _", "Why why ADV _", "pilates pilates NOUN _", "Earth Earth NOUN _")
    assert lexemes(write("in.conllu", text)) == ["Earth.NOUN"]
    assert lexemes(write("in.conllu", conllu("rivers _ NOUN _", "found found _ _"))) == [
        "river.NOUN",
        "found.VERB",
    ]


def test_penn_tags_give_the_targets_of_universal_ones():
    words = "Stephen/PROPN/NNP Crane/PROPN/NNP has/AUX/VBZ not/PART/RB written/VERB/VBN".split()
    words += "and/CCONJ/CC is/AUX/VBZ poor/ADJ/JJ but/CCONJ/CC has/VERB/VBZ hats/NOUN/NNS".split()
    rows = [word.split("/") for word in words if not word.startswith("not")]
    universal = write("a.conllu", conllu(*(f"{word} _ {tag} _" for word, tag, _ in rows)))
    penn = write("b.conllu", conllu(*(f"{word} _ _ {tag}" for word, _, tag in rows)))
    assert (
        lexemes(penn) == lexemes(universal) == ["write.VERB", "poor.ADJ", "have.VERB", "hat.NOUN"]
    )


def test_declared_columns_are_followed_and_kept():
    header = "# global.columns = ID FORM MISC UPOS LEMMA NE:TAG\n"
    path = write("in.conllu", header + columns("1 rivers Note=1 NOUN river B-LOC\n\n"))
    assert esc("annotate", path, "-f", "conllu").stdout == header + columns(
        f"1 rivers Note=1|Sense={RIVER}|SenseConfidence=1.000 NOUN river B-LOC\n\n"
    )
    path = write("short.conllu", "# global.columns = FORM UPOS\nrivers\tNOUN\n")
    assert esc("annotate", path, "-f", "conllu").stdout == (
        f"# global.columns = FORM UPOS MISC\nrivers\tNOUN\tSense={RIVER}|SenseConfidence=1.000\n\n"
    )
    assert "columns of its own" in failure("annotate", path, "in.conllu", "-o", "out.conllu")


def test_a_filter_changes_no_lemma():
    path = write("in.txt", "The children were eating apples with glasses.")
    tables = [
        [row.split("\t")[2] for row in output.splitlines() if row[:1].isdigit()]
        for options in ([], ["--lemma", "apple"])
        for output in [esc("annotate", path, "-f", "conllu", *options).stdout]
    ]
    assert tables[0] == tables[1]
    assert tables[0][:5] == ["the", "child", "be", "eat", "apple"]


def test_a_sense_that_is_redone_stays_unless_another_is_sure_enough():
    text = corpus("made/make/VERB").replace('id="t0"', 'id="t0" sense="make%2:36:00::"')
    found = keys(write("in.xml", text), "--redo", "--min-confidence", "1")
    assert found == {"t0": "make%2:36:00::"}


@pytest.mark.parametrize("options", [[], ["--redo", "--top-k", "2"], ["--lemma", "lake"]])
def test_attributes_with_our_names_stay_the_users(options):
    theirs = {"confidence": "0.250", "skipped": "ask Jo", "ranking": "3"}
    attributes = " ".join(f'{name}="{value}"' for name, value in theirs.items())
    write("0.xml", corpus("river/river/NOUN").replace('id="t0"', f'id="t0" {attributes}'))
    esc("annotate", "0.xml", "-o", "1.xml")
    assert etree.parse("1.xml").find(".//instance").get("esc_confidence") == "1.000"
    esc("annotate", "1.xml", "-o", "2.xml", *options)
    assert theirs.items() <= dict(etree.parse("2.xml").find(".//instance").attrib).items()


@pytest.mark.parametrize("options", [[], ["--redo"], ["--lemma", "lake"]])
def test_fields_with_our_names_stay_the_users(options):
    theirs = {"gloss": "my note", "synset": "x.n.07", "confidence": 0.5, "note": "", "seen": None}
    line = json.dumps({"text": "A river.", "targets": [{"start": 2, "end": 7} | theirs]})
    numbers = '"n":12345678901234567890123,"f":1.10'
    esc("annotate", write("0.jsonl", f"{line[:-1]},{numbers}}}"), "-o", "1.jsonl")
    [first] = targets("1.jsonl")
    assert (first["sense"], first["esc_synset"], first["esc_confidence"]) == (
        RIVER,
        "09411430-n",
        1,
    )
    output = esc("annotate", "1.jsonl", "-f", "jsonl", *options).stdout
    assert numbers in output
    assert theirs.items() <= json.loads(output)["targets"][0].items()


def edited(**changes):
    [record] = records(write("in.txt", "The bank."), "--top-k", "2")
    old = dict(record["targets"][0])
    record["targets"][0] |= changes
    return old, targets(write("in.jsonl", json.dumps(record)))[0]


def test_a_corrected_sense_is_described_afresh():
    _, new = edited(sense="bank%1:04:00::")
    assert (new["synset"], new["confidence"], new["nltk"]) == ("00169305-n", None, "bank.n.10")
    assert new["gloss"].startswith("a flight maneuver")
    assert not [name for name in new if name.startswith("esc_") or name == "ranking"]


def test_a_key_that_does_not_exist_keeps_no_description():
    _, new = edited(sense="bank%1:99:00::")
    assert (new["sense"], new["gloss"], new["confidence"]) == ("bank%1:99:00::", None, None)


def test_a_note_written_over_our_gloss_is_kept():
    old, new = edited(gloss="check this")
    assert (new["gloss"], new["esc_gloss"]) == ("check this", old["gloss"])
    assert new["confidence"] == old["confidence"]


def test_another_inventorys_description_stays_until_it_is_redone():
    write("senses.tsv", "lemma\tpos\tid\tgloss\nriver\tn\tr1\twater\n")
    esc("annotate", write("in.txt", "A river."), "--inventory", "senses.tsv", "-o", "1.jsonl")
    assert [(t["sense"], t["gloss"], t["confidence"]) for t in targets("1.jsonl")] == [
        ("r1", "water", pytest.approx(1, abs=0.1))
    ]
    [redone], [fresh] = targets("1.jsonl", "--redo"), targets("in.txt")
    assert redone == fresh | {"confidence": 1}  # The input now marks the target.


@pytest.mark.parametrize("name", ["xml", "jsonl", "conllu", "vrt"])
def test_filters_apply_to_our_own_senses_and_not_to_the_users(name):
    text = corpus("made/make/VERB river/river/NOUN lake/lake/NOUN")
    write("in.xml", text.replace('id="t2"', 'id="t2" sense="mine"'))
    esc("annotate", "in.xml", "-o", tagged := f"out.{name}")
    assert list(keys(tagged, "--lemma", "river")) == ["t1", "t2"]
    assert list(keys(tagged, "--pos", "verb")) == ["t0", "t2"]
    assert list(keys(tagged, "--min-confidence", "0.9999")) == ["t1", "t2"]
    assert keys(tagged, "--lemma", "river", "--redo") == keys(tagged)


def test_words_outside_elements_are_context_and_stay():
    sentence = 'We moored, at <b>the</b> <instance id="t" lemma="river" pos="n">river</instance>.'
    path = write("in.xml", f"<corpus><text><sentence>{sentence}</sentence></text></corpus>")
    assert records(path)[0]["text"] == "We moored , at the river ."
    assert "We moored, at <b>the</b> <instance" in esc("annotate", path).stdout


def test_comments_are_metadata_or_the_sentences_own():
    comments = "# newdoc id = a\n# genre = news\n# sent_id = 1\n# meta::year = 1999\n# by = Jo\n"
    text = conllu("a _ _ _", comments=comments) + conllu("b _ _ _", comments="# newpar\n")
    first, second = Reader().sentences(str(write("in.conllu", text)))
    assert (
        first.metadata == second.metadata == {"genre": "news", "year": "1999", "file": "in.conllu"}
    )
    assert (first.fields, second.fields, second.starts_paragraph) == ({"by": "Jo"}, {}, True)


def test_sentence_ids_may_restart_in_each_document():
    blocks = (f"# newdoc id = {name}\n# sent_id = 1\n" for name in "abb")
    path = write("in.conllu", "".join(conllu("river river NOUN _", comments=one) for one in blocks))
    assert list(keys(path)) == ["1.t000", "b.1.t000", "n3.1.t000"]
    assert [record["id"] for record in records(path)] == ["1"] * 3


@pytest.mark.parametrize("name", ["xml", "jsonl", "conllu", "vrt"])
def test_tagged_files_with_the_same_ids_can_be_joined(name):
    for stem in "ab":
        esc("annotate", write(f"{stem}.txt", "A river. The river."), "-o", f"{stem}.{name}")
    esc(
        "annotate",
        f"a.{name}",
        f"b.{name}",
        "a.txt",
        "-o",
        f"all.{name}" if name != "vrt" else "all.vrt",
    )
    found = records(f"all.{name}")
    assert [record["file"] for record in found] == ["a.txt"] * 2 + ["b.txt"] * 2 + ["a.txt"] * 2
    assert len({target["id"] for record in found for target in record["targets"]}) == 6


def test_the_users_own_ids_are_never_changed_to_join_untagged_files():
    first, second = (write(name, corpus("river/river/NOUN")) for name in ("a.xml", "b.xml"))
    assert "b.xml:5: the id t0 is used twice; to keep" in failure("annotate", first, second)


def test_joined_files_record_where_each_document_is_from():
    first, second = write("a.conllu", conllu("a _ _ _")), write("b.conllu", conllu("b _ _ _"))
    esc("annotate", first, second, "-o", "all.conllu")
    assert [(one["document"], one["file"]) for one in records("all.conllu")] == [
        ("d000", "a.conllu"),
        ("d001", "b.conllu"),
    ]

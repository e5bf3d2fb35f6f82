import gzip

import pytest
from helpers import CORPUS, corpus, esc, failure, keys, saved_variants, targets, write
from lxml import etree

from esc_cli import limits

pytestmark = pytest.mark.usefixtures("here")

CLEAN = corpus("the café by the river bank/bank/NOUN", "he ate/eat/VERB")


def annotated(*arguments):
    return etree.fromstring(esc("annotate", *arguments).stdout_bytes)


def test_output_is_the_input_with_two_attributes_added():
    root = annotated(CORPUS)
    for instance in root.iter("instance"):
        assert "%" in instance.attrib.pop("sense")
        assert 0 < float(instance.attrib.pop("confidence")) <= 1
    assert etree.tostring(root) == etree.tostring(etree.parse(CORPUS).getroot())


VARIANTS = saved_variants(CLEAN) | {
    "language": CLEAN.replace("lang=", "language="),
    "comments": CLEAN.replace("<wf>", "<!-- note --><wf>").replace("<text", "<!-- a --><text"),
    "no declaration": CLEAN.partition("\n")[2],
    "blank line first": "\n" + CLEAN,
    "latin-1": CLEAN.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "utf-16": CLEAN.replace("UTF-8", "UTF-16").encode("utf-16"),
    "attributes": CLEAN.replace("<instance", '<instance n="1"'),
    "empty sentence": CLEAN.replace("</text>", "<sentence/><sentence><wf>a</wf></sentence></text>"),
    "namespace": CLEAN.replace("<corpus", '<corpus xmlns="urn:x"'),
    "doctype": CLEAN.replace("<corpus", '<!DOCTYPE corpus SYSTEM "absent.dtd">\n<corpus'),
    "one line": CLEAN.replace("\n", ""),
    "paragraphs": CLEAN.replace("<sentence", "<p><sentence").replace(
        "</sentence>", "</sentence></p>"
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_same_keys_and_reads_back(name):
    expected = keys(write("clean.xml", CLEAN), "--mode", "fast")
    esc("annotate", write("variant", VARIANTS[name]), "--mode", "fast", "-o", "out.xml")
    instances = etree.parse("out.xml").iter("{*}instance")
    assert {one.get("id"): one.get("sense") for one in instances} == expected


def test_comments_attributes_and_other_markup_survive():
    text = (
        '<!-- before --><corpus a="&quot;"><?keep me?><head>R &amp; D</head>'
        '<text id="d">x<!--in-->y<sentence b="2"><!--c-->'
        '<instance id="1" lemma="river" pos="n" c="3">ri<b>v</b>er</instance>'
        "</sentence>z</text></corpus><!-- after -->"
    )
    output = esc("annotate", write("in.xml", text)).stdout
    added = ' sense="river%1:17:00::" confidence="1.000"'
    assert output.partition("\n")[2].replace("\n", "") == text.replace('c="3"', f'c="3"{added}')


@pytest.mark.parametrize(
    ("token", "reason"),
    [
        ("selfies/selfie/NOUN", "not in inventory"),
        ("bank/bank/XYZ", "unknown part of speech XYZ"),
        ("bank//NOUN", "no lemma"),
    ],
)
def test_a_target_without_a_sense_has_a_reason(token, reason):
    result = esc("annotate", write("in.xml", corpus(f"{token} river/river/NOUN")), "--keys", "k")
    instance = etree.fromstring(result.stdout_bytes).find(".//instance")
    assert (instance.get("sense"), instance.get("skipped")) == (None, reason)
    assert f"2 targets: 1 tagged, 1 skipped ({reason}: 1)" in result.stderr
    assert keys("in.xml") == {"t1": "river%1:17:00::"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(' id="t1"', ""), "in.xml:14: <instance> has no id"),
        (CLEAN.replace('"t1"', '"t0"'), "in.xml:14: the id t0 is used twice"),
        (CLEAN[: CLEAN.index("ate")], "in.xml:14: bad XML"),
        (CLEAN.replace("café", "R&D"), "in.xml:6: bad XML"),
        (CLEAN.encode("latin-1"), "in.xml:6: bad XML"),
        (corpus("a " * 70_000, "b/b/n").replace(' id="t0"', ""), "in.xml:70007: <instance> has"),
        ("", "in.xml:1: bad XML"),
        ("<html><p>a</p></html>", "in.xml:1: not a Raganato corpus"),
        ('<corpus>\n<instance id="a"/></corpus>', "in.xml:2: <instance> outside a <sentence>"),
        ("<corpus>" + "<a>" * 150, "nested more than 100 deep"),
        (corpus("a" * (limits.MAX_WORD_CHARACTERS + 1)), "in.xml:4: a word has more than"),
        (corpus("a " * (limits.MAX_SENTENCE_WORDS + 1)), "in.xml:4: a sentence has more than"),
    ],
    ids=range(12),
)
def test_bad_input_is_one_line_and_leaves_the_old_output(here, text, message):
    old = write("out.xml", "old")
    assert message in failure("annotate", write("in.xml", text), "-o", old, "--keys", "new.key")
    assert old.read_text() == "old"
    assert sorted(path.name for path in here.iterdir()) == ["in.xml", "out.xml"]


@pytest.mark.parametrize(
    "declarations",
    [
        '<!ENTITY e SYSTEM "secret.txt">',
        '<!ENTITY a "SECRET"><!ENTITY b "&a;&a;&a;&a;"><!ENTITY e "&b;&b;&b;&b;">',
    ],
)
def test_entities_are_neither_fetched_nor_expanded(declarations):
    write("secret.txt", "SECRET")
    text = CLEAN.replace("<corpus", f"<!DOCTYPE corpus [{declarations}]><corpus").replace(
        "café", "&e;"
    )
    result = esc("annotate", write("in.xml", text), code=1)
    assert "in.xml:2: the DOCTYPE declares entities" in result.stderr
    assert "SECRET" not in result.output


def test_a_sense_in_the_input_is_kept_unless_redone():
    text = corpus("river/river/NOUN bank/bank/NOUN ate/eat/VERB")
    path = write("in.xml", text.replace('id="t0"', 'id="t0" sense="mine"'))
    kept, redone = keys(path), keys(path, "--redo")
    assert (kept["t0"], redone["t0"]) == ("mine", "river%1:17:00::")
    assert kept.keys() == {"t0", "t1", "t2"}
    assert "2 tagged, 1 kept" in esc("annotate", path).stderr


def test_annotating_again_changes_nothing():
    first = esc("annotate", CORPUS).stdout
    assert esc("annotate", write("again.xml", first)).stdout == first


def test_gzip_in_both_directions_with_keys_in_the_same_pass():
    packed = write("in.xml.gz", gzip.compress(CORPUS.read_bytes()))
    esc("annotate", packed, "-o", "out.xml.gz", "--keys", "out.key")
    with gzip.open("out.xml.gz") as xml, open("out.key") as key:
        assert xml.read() == esc("annotate", CORPUS).stdout_bytes
        assert key.read() == esc("annotate", CORPUS, "-f", "key").stdout
    assert "cut.xml.gz" in failure("annotate", write("cut.xml.gz", packed.read_bytes()[:-20]))


def test_several_inputs_make_one_document():
    root = annotated(CORPUS, write("a.txt", "A river."), write("b.xml", CLEAN), "a.txt")
    assert [text.get("id") for text in root] == ["d000", "d001", "d", "d003"]
    assert all(instance.get("sense") for instance in root.iter("instance"))


@pytest.mark.parametrize("mode", ["fast", "balanced", "full"])
def test_a_very_long_sentence_loses_no_target(mode):
    path = write(
        "in.xml", corpus("broke/break/VERB " + "and so on " * 1000 + "river bank/bank/NOUN")
    )
    assert [target["sense"][:6] for target in targets(path, "--mode", mode)] == ["break%", "bank%1"]

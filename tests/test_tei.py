import re

import pytest
from helpers import CORPUS, esc, failure, keys, records, targets, write
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from esc_cli.formats import formats
from esc_cli.formats.base import render
from esc_cli.formats.reading import Reader

pytestmark = pytest.mark.usefixtures("here")

RIVER = 'sense="river%1:17:00::" confidence="P"'


def tei(body):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<?xml-model href="tei_all.rng"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:id="novel">
<teiHeader><fileDesc><titleStmt><title>A <hi>long</hi> river</title><author>Jo</author></titleStmt>
<sourceDesc><p>A lake.</p></sourceDesc></fileDesc></teiHeader>
<text type="fiction"><body>{body}</body></text>
</TEI>
"""


def body_of(body, *options):
    output = esc("annotate", write("in.xml", tei(body)), *options).stdout
    assert esc("annotate", write("out.xml", output), *options).stdout == output
    assert keys("out.xml", *options) == keys("in.xml", *options)
    before, after = tei("\0").split("\0")
    return re.sub(
        r'(?<=confidence=")[01]\.\d{3}', "P", output.removeprefix(before).removesuffix(after)
    )


def test_targets_are_wrapped_in_place_and_nothing_else_changes():
    body = '<p n="1">The <hi>ri</hi>ver &amp; <!-- river --> the <pb n="2"/>ice<lb/> cream.</p>'
    cream = 'lemma="ice_cream" pos="NOUN" sense="ice_cream%1:13:00::" confidence="P"'
    assert body_of(body) == (
        f'<p n="1">The <hi><w lemma="river" pos="NOUN" {RIVER} part="I">ri</w></hi>'
        f'<w part="F">ver</w> &amp; <!-- river --> the <pb n="2"/>'
        f"<w {cream}>ice<lb/> cream</w>.</p>"
    )


def test_senses_go_on_words_that_are_there():
    words = '<w lemma="ice" pos="NN">ice</w> <w lemma="cream" pos="NN">cream</w><pc>,</pc>'
    found = body_of(f'<p><s>{words}<w xml:id="w3" confidence="high">rivers</w></s></p>')
    assert 'pos="NN">cream</w>' in found
    assert re.search('<w (?=[^>]*senseWords="2")[^>]*sense="ice_cream%1:13:00::"[^>]*>ice<', found)
    assert f'<w xml:id="w3" confidence="high" {RIVER.replace("conf", "esc_conf")}>rivers' in found


def test_a_given_sense_stays():
    body = '<p>The <w lemma="river" pos="NOUN" sense="mine">river</w>.</p>'
    assert body_of(body) == body


def test_the_header_is_metadata_and_no_text():
    [record] = records(write("in.xml", tei("<p>The\n   river.</p>")))
    assert (record["text"], record["document"]) == ("The river.", "novel")
    assert record["metadata"] == {"title": "A long river", "author": "Jo", "type": "fiction"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<head>Rivers</head><p>Lakes</p>", ["Rivers", "Lakes"]),
        ("<lg><l>The river</l><l>runs. It ends.</l></lg>", ["The river runs.", "It ends."]),
        ('<p>A ri-\n <lb break="no"/> ver</p>', ["A river"]),
        ("<p>A <choice> <sic>rivr</sic> <corr>river</corr> </choice>s</p>", ["A rivers"]),
        ("<p>A <del>lake</del>river<fw>12</fw><note>See it.</note></p>", ["A river", "See it."]),
        ("<p><w>A</w><w>river</w><pc>.</pc></p>", ["A river."]),
    ],
)
def test_the_running_text(body, expected):
    assert [record["text"] for record in records(write("in.xml", tei(body)))] == expected
    assert re.sub("</?w( [^>]*)?>", "", body_of(body)) == re.sub("</?w>", "", body)


INLINE = st.recursive(
    st.sampled_from(["ri", "ver ", "ice ", "cream", ". ", " The ", "<lb/>", "&lt;", "<w>lake</w>"]),
    lambda inner: st.builds(
        lambda name, parts: f"<{name}>{''.join(parts)}</{name}>",
        st.sampled_from(["hi", "q", "note", "del", "s"]),
        st.lists(inner, max_size=4),
    ),
    max_leaves=8,
)


@settings(max_examples=150)
@given(st.lists(INLINE, max_size=6).map("".join))
def test_any_markup_stays_well_formed_and_reads_back(annotator, tmp_path_factory, body):
    path = write(tmp_path_factory.getbasetemp() / "any.xml", tei(f"<p>{body}</p>"))
    before, writer = etree.parse(path), formats()["xml"].writer()
    items = [item for window in annotator.windows(Reader().read([str(path)])) for item in window]
    path.write_bytes(render(writer, items) + writer.end().encode())
    after = etree.parse(path)
    for tree in (before, after):
        etree.strip_tags(tree, "{*}w")
    assert etree.tostring(after, method="c14n") == etree.tostring(before, method="c14n")
    senses = [t.sense for item in items for t in getattr(item, "targets", ())]
    assert [t.sense for one in Reader().sentences(str(path)) for t in one.targets] == senses


def test_tei_is_not_put_under_another_root():
    path = write("in.xml", tei("<p>A river.</p>"))
    assert "give -o a folder" in failure("annotate", path, CORPUS, "-o", "out.xml")
    assert len(targets(path, path)) == 2

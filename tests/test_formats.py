import csv
import io
import json
import re

import lxml.html
import pytest
from helpers import CORPUS, EXAMPLES, esc, failure, keys, records, saved_variants, targets, write
from hypothesis import given
from hypothesis import strategies as st

from esc_cli.formats import formats
from esc_cli.formats.base import render
from esc_cli.formats.reading import Reader

pytestmark = pytest.mark.usefixtures("here")

STORY = EXAMPLES / "story.txt"
CONLLU = """# newdoc id = doc
# sent_id = a-1
# text = We don't look rivers up.
1 We we PRON PRP Case=Nom 4 nsubj _ _
2-3 don't _ _ _ _ _ _ _ _
2 do do AUX VBP _ 4 aux _ _
3 n't not PART RB _ 4 advmod _ _
4 look look VERB VB _ 0 root _ _
4.1 look look VERB VB _ _ _ 0:root _
5 rivers river NOUN NNS _ 4 obj _ Note=x
6 up up ADP RP _ 4 compound:prt _ SpaceAfter=No
7 . . PUNCT . _ 4 punct _ _

"""
CONLLU = "".join(
    line if line[0] == "#" else line.replace(" ", "\t") for line in CONLLU.splitlines(True)
)


def test_conllu_gains_senses_in_misc_and_nothing_else():
    expected = CONLLU.replace(
        "root\t_\t_", "root\t_\tSense=look_up%2:32:00::|SenseConfidence=1.000"
    )
    expected = expected.replace("Note=x", "Note=x|Sense=river%1:17:00::|SenseConfidence=1.000")
    for text in (CONLLU, *saved_variants(CONLLU).values(), expected):
        assert esc("annotate", write("in", text), "-f", "conllu").stdout == expected
    assert records("in")[0]["text"] == "We don't look rivers up."


def test_a_bad_conllu_line_is_named():
    path = write("in.conllu", CONLLU.replace("\tNote=x", ""))
    assert "in.conllu:10: expected 10 columns" in failure("annotate", path)


@pytest.mark.parametrize("suffix", ["xml", "jsonl", "conllu"])
@pytest.mark.parametrize("source", [STORY, CORPUS], ids=["text", "xml"])
def test_our_own_output_reads_back(source, suffix):
    esc("annotate", source, "-o", f"out.{suffix}")
    assert list(keys(f"out.{suffix}").values()) == list(keys(source).values())


def test_jsonl_marks_spans_and_keeps_other_fields():
    record = {"text": "Two ice creams, mid-river.", "by": "me"}
    record["targets"] = [{"start": 20, "end": 25, "note": 1}, {"start": 4.0, "end": "14", "id": 7}]
    [result] = records(write("in", json.dumps(record)))
    assert result["by"] == "me"
    first, second = result["targets"]
    assert (first["id"], first["sense"]) == (7, "ice_cream%1:13:00::")
    assert (second["note"], second["synset"], second["supersense"]) == (
        1,
        "09411430-n",
        "noun.object",
    )
    assert [t["lemma"] for t in targets(write("in", '{"text": "A river."}'))] == ["river"]


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ('{"start": 2, "end": 99}', "no word"),
        ('{"start": 2, "end": 6}, {"start": 3, "end": 5}', "overlaps"),
        ('{"start": 1, "end": 5, "word": "bank"}', "not 'bank'"),
        ('{"start": "two", "end": 6}', "Expected `int`"),
        ('{"start": 2, "end": 5}', "'ban' is part of a word"),
        ("{", "malformed"),
    ],
)
def test_a_bad_jsonl_line_is_named(spans, message):
    path = write("in.jsonl", f'\n{{"text": "a bank", "targets": [{spans}]}}')
    line = failure("annotate", path)
    assert "in.jsonl:2: " in line
    assert message in line


def test_tsv_cells_are_never_formulas():
    path = write("in.txt", '=SUM(A1) river "flows"\t@home -river')
    rows = list(
        csv.DictReader(io.StringIO(esc("annotate", path, "-f", "tsv").stdout), dialect="excel-tab")
    )
    river = next(row for row in rows if row["word"] == "river")
    assert (river["left"], river["right"]) == ("'=SUM(A1)", '"flows" @home -river')
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())


def test_the_table_shows_glosses_and_no_control_characters():
    output = esc("annotate", write("in.txt", "A \x1b[2J river."), "-f", "table").stdout
    assert re.search(r"river%1:17:00::  [01]\.\d\d  a large natural stream", output)
    assert "\x1b" not in output


def test_the_page_is_self_contained_and_text_stays_text():
    text = "The <script>alert('bank')</script> bank & <b>river</b>."
    write("in.txt", text)
    write("senses.tsv", "lemma\tpos\tid\tgloss\nbank\tn\ta'\t</span><i>\nbank\tn\tb\t'\"&amp;\n")
    esc("annotate", "in.txt", "--inventory", "senses.tsv", "-o", "out.html")
    page = lxml.html.parse("out.html").getroot()
    assert page.find(".//main/p").text_content() == text
    assert {element.tag for element in page.find(".//main").iter()} == {
        "main",
        "h2",
        "small",
        "p",
        "span",
    }
    assert not page.xpath("//*[@src or @href]")
    facts = json.loads(page.xpath("//main//span[@tabindex='0']/@data-esc")[-1])
    assert sorted(sense[2] for sense in facts["senses"]) == ["'\"&amp;", "</span><i>"]


@pytest.mark.parametrize("name", ["xml", "jsonl", "conllu"])
@given(
    st.lists(st.sampled_from([" river ", " ice cream", ". "]) | st.text(max_size=5)).map("".join)
)
def test_whatever_is_written_reads_back(annotator, tmp_path_factory, name, text):
    writer, path = formats()[name].writer(), tmp_path_factory.getbasetemp() / f"back.{name}"
    text = text.replace("\0", "")  # A reader takes it for a sign of another encoding.
    found = list(annotator.text(text))
    path.write_bytes(writer.begin().encode() + render(writer, found) + writer.end().encode())
    back = list(Reader().sentences(str(path)))
    assert [one.id for one in back] == [one.id for one in found]
    assert [t.sense for one in back for t in one.targets if t.sense] == [
        t.sense for one in found for t in one.targets if t.sense
    ]


def test_fews_is_a_corpus_an_inventory_and_gold():
    blocks = [("u.s. bank.noun.0", "a firm"), ("fir.noun.0", "a tree")]
    write(
        "senses.txt",
        "".join(f"sense_id:\t{i}\nword:\tw\ngloss:\t{g}\ntags:\t\n\n" for i, g in blocks),
    )
    write(
        "dev.txt",
        "A <WSD>fir</WSD> by a <WSD>fir</WSD>.\tfir.noun.0\n"
        "The <WSD>U.S. banks</WSD>\tu.s. bank.noun.0\n",
    )
    esc("annotate", "dev.txt", "--inventory", "senses.txt", "-o", "out.jsonl")
    assert json.loads(esc("score", "dev.txt", "out.jsonl", "--json").stdout)["f1"] == 100
    assert "cannot hold ids with spaces" in failure(
        "annotate", "dev.txt", "--inventory", "senses.txt", "-f", "key"
    )
    assert "bad.txt:2:" in failure(
        "annotate", write("bad.txt", "<WSD>a</WSD>\ta.noun.0\nb\tb.noun.0")
    )

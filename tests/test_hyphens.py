"""Hyphenated words are divided, unless an inventory has them."""

import pytest
import spacy
from helpers import esc, keys, targets, write
from hypothesis import given
from hypothesis import strategies as st
from test_given import conllu
from test_tei import body_of
from test_text import lemmas, sentences

from esc_cli.pipeline.transfer import pack, unpack

pytestmark = pytest.mark.usefixtures("here")

TEXT = "They banned a cancer-causing drug."


def words(*pieces):
    return " ".join(word for one in sentences(*pieces) for word in one.words)


@pytest.mark.parametrize(
    "expected",
    [
        "cancer - causing",
        "15 - year - old",
        "end - of - season",
        "Israeli - Palestinian",
        "Obama - backed",
        "F-16 - launched",
        "high-school - age",
    ],
)
def test_a_word_that_wordnet_lacks_is_divided(expected):
    assert words(expected.replace(" ", "")) == expected


@pytest.mark.parametrize(
    "word",
    "well-known mothers-in-law dining-room anti-wildlife p-value at-risk dial-up Wal-Mart COVID-19 "
    "cordon-blu 1990-91 river-bank.txt big-river@bank.example".split(),
)
def test_other_words_stay_whole(word):
    assert words(word) == word


@pytest.mark.parametrize(
    "typed", ["cancer‐causing", "cancer‑causing", "cancer-\r\n  causing", "can-\ncer-causing"]
)
def test_any_hyphen_gives_the_same_targets(typed):
    assert keys(write("in.txt", TEXT.replace("cancer-causing", typed))) == keys(
        write("clean.txt", TEXT)
    )
    assert lemmas(TEXT) == "ban cancer cause drug"


def test_a_part_may_end_a_phrase():
    assert lemmas("A New York-based firm won.").startswith("new_york ")


def test_a_phrase_may_have_a_divided_word():
    assert words("red-breasted") == "red - breasted"
    assert lemmas("He saw a red-breasted merganser.") == "see red-breasted_merganser"


def test_a_compound_is_found_in_the_one_class_that_wordnet_has_for_it():
    assert lemmas("A well-known, cancer-causing drug.").startswith("well-known ")


@pytest.mark.parametrize("lemma", ["cancer-causing", "cancer causing", "cancercausing"])
def test_a_dictionary_has_its_own_compound_found_whole_under_the_same_id(lemma):
    write("senses.tsv", f"lemma\tpos\tid\tgloss\n{lemma}\tadj\tmine\tthat brings on tumours\n")
    source = write("in.txt", TEXT)
    for options in (["--inventory"], ["--lemma", lemma, "--inventory"], ["--add-senses"]):
        found = {one["word"]: one for one in targets(source, *options, "senses.tsv")}
        assert found["cancer-causing"]["sense"] == "mine"
        assert found["cancer-causing"]["id"] == targets(source)[1]["id"]


@pytest.mark.parametrize(
    ("space", "expected"), [("SpaceAfter=No", ["well-known"]), ("_", ["well", "known"])]
)
def test_what_another_tool_divided_is_joined_unless_by_a_dash(space, expected):
    text = conllu(f"well well ADV _ {space}", f"- - PUNCT _ {space}", "known known ADJ _")
    assert [one["lemma"] for one in targets(write("in.conllu", text))] == expected


def test_a_worker_can_tell_a_hyphen_from_a_dash():
    [hyphen, dash] = unpack(pack(sentences("A cancer‐causing drug. It did well - known to all.")))
    assert hyphen.spans[1:3] == [(2, 8), (8, 9)]
    assert dash.spans[2:4] == [(7, 11), (12, 13)]


def test_spacy_has_its_hyphenated_words_joined():
    nlp = spacy.blank("en")
    nlp.add_pipe("esc")
    doc = nlp("A well-known man did well - known to all.")
    assert [span.text for span in doc.spans["senses"] if "-" in span.text] == ["well-known"]


def test_tei_gets_an_element_for_each_part():
    body = body_of(f"<p>{TEXT}</p>")
    assert ">cancer</w>-<w " in body
    assert body_of(body) == body


@pytest.mark.parametrize("format", ["xml", "conllu", "vrt"])
def test_every_format_counts_the_parts_alike(format):
    for name in ("out.jsonl", f"out.{format}"):
        esc("annotate", write("in.txt", TEXT), "-o", name)
    assert esc("count", "out.jsonl").stdout == esc("count", f"out.{format}").stdout


@given(
    st.lists(st.sampled_from(["river", "Bank", "non", "up", "a", "7", "é", "-", "-\n", "‑", " "])),
    st.integers(0, 40),
)
def test_no_character_is_lost_however_the_text_arrives(parts, cut):
    text = "".join(parts)
    assert "".join(words(text).split()) == "".join(text.split())
    assert words(*filter(None, [text[:cut], text[cut:]])) == words(text)

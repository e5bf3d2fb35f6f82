"""The terminal table and the HTML page of `esc annotate`."""

import json

import lxml.html
import pytest
from helpers import CORPUS, esc, write
from tagged import DOG, EAT, jsonl
from wcwidth import width

pytestmark = pytest.mark.usefixtures("here")

FAST = ("--mode", "fast", "--threads", "1")


def page_of(*arguments):
    return lxml.html.fromstring(esc("annotate", *arguments, "-f", "html", *FAST).stdout)


@pytest.mark.parametrize("columns", [24, 50, 80])
def test_the_table_fits_the_terminal_and_loses_nothing(monkeypatch, columns):
    path = jsonl("a.jsonl", f"{'日本語 ' * 20}: the [dog|{DOG}|0.9] [ate|{EAT}] {'and ' * 30}left.")
    unwrapped = esc("annotate", path, "-f", "table", *FAST).stdout
    monkeypatch.setenv("COLUMNS", str(columns))
    table = esc("annotate", path, "-f", "table", *FAST).stdout
    assert max(map(width, table.splitlines())) <= columns
    assert "".join(table.split()) == "".join(unwrapped.split())


def test_a_filtered_table_shows_only_sentences_with_a_hit(monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    text = write("a.txt", "A dog barked. The river was cold. It rained.")
    tagged = jsonl("a.jsonl", f"A [dog|{DOG}] barked.", f"The [river|river%1:17:00::] [ate|{EAT}].")
    for path in (text, tagged):
        lines = esc("annotate", path, "-f", "table", "--lemma", "river", *FAST).stdout.splitlines()
        assert [line.split()[:1] for line in lines] == [["The"], ["river"], []]


def test_the_page_keeps_paragraphs_and_file_names():
    page = page_of(CORPUS, write("a <b>.txt", "One river. Two rivers.\n\nNo river."))
    headings = [heading.text.strip() for heading in page.xpath("//h2")]
    assert (headings[0], headings[-1]) == (str(CORPUS), "a <b>.txt")
    paragraphs = [" ".join(p.text_content().split()) for p in page.xpath("//main/p")]
    assert paragraphs[-2:] == ["One river. Two rivers.", "No river."]
    assert len(paragraphs) == 2 + CORPUS.read_text().count("<sentence")


def test_a_phrase_is_one_unit_even_when_it_is_split():
    page = page_of(write("a.txt", "He ate ice cream and looked the word up."))
    phrase, verb, particle = page.xpath("//main//span[contains(@class, 'phrase')]")
    assert (phrase.text, verb.text, particle.text) == ("ice cream", "looked", "up")
    assert json.loads(verb.get("data-esc"))["lemma"] == "look_up"
    assert particle.get("data-verb") == "1"

import pytest
from helpers import corpus, write
from hypothesis import given
from hypothesis import strategies as st

from esc_cli.document import Markup, Pause, Sentence
from esc_cli.formats.reading import Reader
from esc_cli.pipeline.passages import passages
from esc_cli.pipeline.windows import cut_windows

pytestmark = pytest.mark.usefixtures("here")


def grouped(items, limit=90):
    sentences = (item for item in items if isinstance(item, Sentence))
    return [[one.id for one in passage.sentences] for passage in passages(sentences, limit)]


def sizes(*paths, format=None):
    return list(map(len, grouped(Reader(format).read(map(str, paths)))))


@given(st.lists(st.tuples(st.integers(1, 60), st.sampled_from("aab"))), st.integers(1, 300))
def test_no_window_cuts_a_passage(shapes, words):
    items = []
    for number, (length, document) in enumerate(shapes):
        items += [Sentence(str(number), ["a"] * length, [], document), Markup("\n")]
    windows = list(cut_windows(items, words, 90))
    assert [item for window in windows for item in window] == items
    assert [passage for window in windows for passage in grouped(window)] == grouped(items)


def test_a_pause_ends_a_window():
    first, second = (Sentence(name, ["a"], [], "d") for name in "12")
    assert list(cut_windows([first, Pause(), second], 100, 90)) == [[first], [second]]


def test_markup_counts_towards_a_window():
    items = [Sentence("s", ["a"], [], "d"), *[Markup("x" * 1_000_000)] * 200]
    assert max(map(len, cut_windows(items, 16_000, 90))) < 10


def test_a_document_ends_with_its_file_whatever_its_id():
    assert sizes(write("a.xml", corpus("a", "b")), write("b.xml", corpus("c"))) == [2, 1]


def test_lists_of_examples_are_read_one_by_one():
    text = write("in.txt", "A river.\nA lake.\n")
    assert (sizes(text), sizes(text, format="lines")) == ([2], [1, 1])
    assert sizes(write("fews", "A <WSD>fir</WSD>\tfir.noun.0\n" * 2)) == [1, 1]
    assert sizes(write("in.jsonl", '{"text": "A river."}\n' * 2)) == [1, 1]
    assert sizes(write("in.jsonl", '{"text": "A river.", "document": "a"}\n' * 2)) == [2]


def test_the_model_reads_a_target_with_its_neighbours(annotator, monkeypatch):
    asked, decide = [], annotator.engine.decider.decide
    monkeypatch.setattr(type(annotator.engine), "passage_words", 90)
    monkeypatch.setattr(
        type(annotator.engine.decider),
        "decide",
        lambda _, qs, fit: asked.extend(qs) or decide(qs, fit),
    )
    list(annotator.text(["A river. The bank.", "A lake."]))
    [bank] = (one for one in asked if one.senses[0].lemma == "bank")
    assert (" ".join(bank.words), bank.first) == ("A river . The bank .", 4)

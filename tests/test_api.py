import itertools
import pickle
import subprocess
import sys

import pandas
import pytest
import spacy
from helpers import CORPUS, keys
from spacy.tokens import Doc

from esc_cli import Annotator, EscError, Sentence, Target, records


def test_texts_stream(annotator):
    endless = annotator.text(itertools.repeat("A river. A lake."))
    assert [one.id for one in itertools.islice(endless, 3)] == [
        "d000.s000",
        "d000.s001",
        "d001.s000",
    ]


def test_a_file_gives_what_the_command_does(annotator):
    found = {target.id: target.sense for one in annotator.file(CORPUS) for target in one.targets}
    assert found == keys(CORPUS, "--device", "cpu")
    with pytest.raises(EscError, match="absent"):
        list(annotator.file("absent.xml"))


def test_sentences_of_your_own(annotator):
    mine = Sentence("s", ["two", "rivers"], [Target("t", "river", "NOUN", 1, 2)])
    [result] = annotator.sentences([mine])
    assert result.targets[0].entry.synset == "09411430-n"


def test_the_spacy_component():
    nlp = spacy.blank("en")
    nlp.add_pipe("esc", config={"mode": "fast"})
    first, empty, last = nlp.pipe(["We want\nice cream. It is late.", "", "A river."])
    assert ("ice cream", "ice_cream%1:13:00::") in [
        (span.text, span.label_) for span in first.spans["senses"]
    ]
    assert not empty.spans["senses"]
    assert [token._.sense for token in last] == [None, "river%1:17:00::", None]
    analysed = Doc(nlp.vocab, ["found"], pos=["VERB"], lemmas=["found"])
    assert nlp(analysed)[0]._.sense.startswith("found%2")


def test_texts_take_metadata_and_give_records_for_pandas(annotator):
    frame = pandas.DataFrame({"body": ["A river.", None], "year": [1999, 2000]})
    for sentences in (
        annotator.text(frame.to_dict("records"), text_column="body"),
        annotator.text(("A river.", {"year": 1999})),
    ):
        found = pandas.DataFrame(records(sentences))
        assert found[["word", "nltk", "year"]].values.tolist() == [["river", "river.n.01", 1999]]
    with pytest.raises(EscError, match="has no 'text'"):
        list(annotator.text([{"body": "A river."}]))


def test_filters_are_spelled_as_on_the_command_line():
    annotator = Annotator(mode="fast", pos="noun,verb", lemmas="river, eat,big")
    [sentence] = annotator.text("We ate by the big river bank.")
    assert [target.lemma for target in sentence.targets] == ["eat", "river"]
    with pytest.raises(EscError, match="no part of speech 'thing'"):
        Annotator(pos="thing")


@pytest.mark.parametrize("span", [(1, 1), (1, 3), (-1, 1)])
def test_a_span_that_is_no_words_is_refused(annotator, span):
    with pytest.raises(EscError, match="no part of 2 words"):
        list(annotator.sentences([Sentence("s", ["a", "bank"], [Target("t", "bank", "n", *span)])]))


def test_words_that_are_edited_are_read_afresh():
    annotator = Annotator(mode="full", redo=True, device="cpu")

    def asked(sentence):
        [target] = next(annotator.sentences([sentence])).targets
        return target.sense, target.confidence, sentence.layout()[0]

    edited, fresh = (
        Sentence("s", [word, "bank"], [Target("t", "bank", "n", 1, 2)]) for word in ("my", "river")
    )
    asked(edited)
    edited.words[0] = "river"
    assert asked(edited) == asked(fresh)


def test_a_spacy_pipeline_can_be_pickled_and_run_in_a_new_process():
    nlp = spacy.blank("en")
    nlp.add_pipe("esc", config={"mode": "fast"})
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)('A river.')[1]._.nltk)"
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(nlp))
    assert output.strip() == b"river.n.01"

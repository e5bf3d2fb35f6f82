import itertools

import pytest
import spacy
from helpers import CORPUS, keys
from spacy.tokens import Doc

from esc_cli import EscError, Sentence, Target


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

import gzip
import json

import numpy as np
import pytest
from helpers import DATA
from hypothesis import given
from hypothesis import strategies as st

from esc_cli.engine.batching import Runner
from esc_cli.engine.escher import Escher, EscherEncoder
from esc_cli.engine.glosses import paper_gloss
from esc_cli.engine.model import Model
from esc_cli.engine.question import Question
from esc_cli.engine.settings import EscherEncoding, ShortlistEncoding
from esc_cli.engine.shortlist import ShortlistEncoder
from esc_cli.engine.spelling import natural
from esc_cli.engine.vocabulary import Vocabulary
from esc_cli.inventory.base import Sense
from esc_cli.inventory.wordnet import wordnet

MODEL = Model()
VOCABULARY = MODEL.vocabulary("escher")
SHIPPED = EscherEncoder(VOCABULARY, MODEL.network("escher").encoding)
PAPER = EscherEncoder(VOCABULARY, EscherEncoding())
BANK = wordnet().lookup("bank", "NOUN")[:2]


def test_the_papers_input_is_context_then_definitions():
    senses = [Sense("1", "bank", "NOUN", "a SLOPE"), Sense("2", "bank", "NOUN", "a firm")]
    encoded = PAPER.encode(Question(["the", "bank"], 1, 2, senses))
    context = VOCABULARY.text("the <classify> bank </classify>")
    assert encoded.ids == [101, *context, 102, *VOCABULARY.text("A slope. A firm."), 102]
    start = len(context) + 2
    assert encoded.spans == [(5, 6), (start, start + 3), (start + 3, start + 6)]
    assert encoded.second == start


def test_two_uses_in_one_sentence_are_two_inputs():
    words = "The bank by the river bank closed .".split()
    first, second = (SHIPPED.encode(Question(words, i, i + 1, BANK)) for i in (1, 5))
    assert first != second


@pytest.mark.parametrize("word", ["[SEP]", "[CLS]", "[MASK]", "[unused0]", "[unused1]"])
def test_control_tokens_in_a_corpus_are_text(word):
    def controls(words):
        return [i for i in SHIPPED.encode(Question(words, 1, 2, BANK)).ids if i < 999]

    assert controls([word, "bank"]) == controls(["the", "bank"])


@pytest.mark.parametrize("encoder", [PAPER, SHIPPED], ids=["paper", "shipped"])
def test_each_sense_of_break_can_win_in_a_long_sentence(encoder):
    senses = wordnet().lookup("break", "VERB")
    question = Question(["word"] * 200, 150, 151, senses)
    assert len(senses) == 59
    for wanted, sense in enumerate(senses):
        gloss = list(encoder.gloss(sense).ids)

        def network(batch, gloss=gloss):
            assert batch.ids.shape[1] <= 512
            logits = [batch.ids[row, a:b].tolist() == gloss for row, a, b in batch.spans]
            return {"logits": np.array(logits, float), "means": np.ones((len(logits), 4))}

        assert Escher(encoder, Runner([network]))([question]).argmax() == wanted


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("I do n't know , John 's dog -LRB- a pug -RRB- .", "I don't know, John's dog (a pug)."),
        ("`` Yes '' , it cost $ 5 .", '"Yes", it cost $5.'),
        ('She said " no " twice', 'She said "no" twice'),
        ("“ We ’ll go ”", '"We\'ll go"'),
    ],
)
def test_words_are_spelled_as_running_text(words, text):
    pieces = natural(words.split())
    assert ("".join(pieces), len(pieces)) == (f" {text}", len(words.split()))


WORDS = st.lists(st.text(max_size=40) | st.sampled_from(["the", "bank"]), min_size=1, max_size=200)


@given(WORDS, st.data(), st.integers(32, 128))
def test_inputs_fit_and_show_their_target(words, data, length):
    index = data.draw(st.integers(0, len(words) - 1))
    question, start = Question(words, index, index + 1, BANK), VOCABULARY.word(words[index])[0]
    escher = EscherEncoder(VOCABULARY, EscherEncoding(glosses="hinted", max_length=length))
    for group in escher.groups(BANK):
        encoded = escher.encode(question.among([BANK[i] for i in group]))
        assert len(encoded.ids) <= length
        assert encoded.ids[encoded.spans[0][0]] == start
    [(tokens, _)] = ShortlistEncoder(VOCABULARY, ShortlistEncoding(max_length=length)).readings(
        [question]
    )
    [(first, stop)] = tokens.spans
    assert first < stop < len(tokens.ids) <= length
    assert tokens.ids[first] == start


@pytest.fixture(scope="module")
def bart():
    from transformers import AutoTokenizer

    definition = AutoTokenizer.from_pretrained(
        "facebook/bart-large-mnli"
    ).backend_tokenizer.to_str()
    return EscherEncoder(Vocabulary(definition), EscherEncoding(max_length=1024))


@pytest.mark.hub
def test_bart_encoding_equals_the_references(bart):
    with gzip.open(DATA / "oracles/bart-encoding.jsonl.gz", "rt") as file:
        cases = [json.loads(line) for line in file]
    assert len(cases) == 1037
    same_glosses = 0
    for case in cases:
        before, rest = case["context"].split("<classify>")
        left, word, right = before.split(), *(part.split() for part in rest.split("</classify>"))
        senses = [Sense("", "", "", gloss[:-1]) for gloss in case["glosses"]]
        encoded = bart.encode(Question(left + word + right, len(left), len(left + word), senses))
        assert encoded.ids == case["input_ids"], case["id"]
        assert [[first, stop - 1] for first, stop in encoded.spans[1:]] == case["spans"], case["id"]
        ours = wordnet().candidates(case["lemma"], case["pos"])
        same_glosses += list(map(paper_gloss, ours)) == case["glosses"]
    # The reference lemmatises lemmas again, and so has more candidates for a few.
    assert same_glosses >= 1030


@pytest.mark.hub
@pytest.mark.parametrize("word", ["</s>", "<mask>", "<classify>", "</classify>"])
def test_barts_control_tokens_and_markers_in_a_corpus_are_text(bart, word):
    ids = bart.encode(Question([word, "bank"], 1, 2, BANK)).ids
    assert [i for i in ids if i < 4 or i == bart.vocabulary.mask] == [0, 2, 2, 2]
    for marker in bart.encoding.markers:
        piece = bart.vocabulary.marker(marker)
        assert sum(tuple(ids[i : i + len(piece)]) == piece for i in range(len(ids))) == 1

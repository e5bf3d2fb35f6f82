import textwrap

import pytest
from helpers import EXAMPLES, corpus, esc, failure, keys, records, saved_variants, targets, write
from hypothesis import given
from hypothesis import strategies as st

from esc_cli import Annotator, limits
from esc_cli.document import Sentence
from esc_cli.formats.text import split
from esc_cli.inventory.wordnet import wordnet
from esc_cli.pipeline.find import Find
from esc_cli.text.sentences import split_sentences
from esc_cli.text.tokens import split_words

pytestmark = pytest.mark.usefixtures("here")

FIND = Find(wordnet())
STORY = (EXAMPLES / "story.txt").read_text()


def found(text):
    return [target for one in FIND.each(split([text], "text", "d")) for target in one.targets]


def lemmas(text):
    return " ".join(target.lemma for target in found(text))


def sentences(*pieces, by_line=False):
    return [one for one in split_sentences(pieces, "text", by_line) if isinstance(one, Sentence)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("You can and will go.", "go"),
        ("She has been reading it.", "read"),
        ("Did you see it? I don't know.", "see know"),
        ("She has a dog and is happy.", "have dog be happy"),
        ("Is she reading? What is he eating? Is it a dog?", "read eat be dog"),
        ("He did the work.", "do work"),
        ("She found the key.", "find key"),
        ("Both mothers-in-law wore running shoes.", "mother-in-law wear running_shoe"),
        ("He looked up the word.", "look_up word"),
        ("He looked the word up.", "look_up word"),
        ("He looked it up.", "look_up"),
        ("He looked up the hill.", "look hill"),
        ("He turned his back.", "turn back"),
        ("They asked us, but we didn't.", "ask"),
        ("Water covers the Earth.", "water cover earth"),
        ("The Secretary wrote to the Department.", "secretary write department"),
        ("Many patients have AIDS.", "many patient have aids"),
        ("It grew (Dong et al. 2003).", "grow et_al."),
        ("Most of it weighs around 50 tons.", "most weigh around 50 ton"),
        ("They sell it worldwide.", "sell worldwide"),
        ("Speed is his Achilles' heel.", "speed be achilles'_heel"),
        ("Speed is his Achilles’ heel.", "speed be achilles'_heel"),
        ("Ms Crane drove the crane.", "drive crane"),
        ("Mr. Baker met Stephen Crane in New York.", "meet new_york"),
        ("Turkey exports turkey.", "turkey export turkey"),
        ("THE DOG BARKED.", "dog bark"),
        ("Soviet leaders met a German.", "soviet leader meet german"),
        ("She sings at home.", "sing home"),
        ("We sold some toys, including 12 kites, in 1999.", "sell some toy include 12 kite"),
    ],
)
def test_targets_found(text, expected):
    assert lemmas(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They are determined to win.", "be.VERB determined.ADJ win.VERB"),
        ("It determined the result.", "determine.VERB result.NOUN"),
        ("It was eaten by them.", "eat.VERB"),
        ("He spoke first.", "speak.VERB first.ADV"),
    ],
)
def test_a_word_gets_the_part_of_speech_under_which_wordnet_files_its_sense(text, expected):
    assert " ".join(f"{target.lemma}.{target.pos}" for target in found(text)) == expected


def test_punctuation_is_tagged_as_such():
    output = esc("annotate", write("in.txt", 'He said, "Yes" (twice).'), "-f", "conllu").stdout
    rows = [line.split("\t") for line in output.splitlines() if "\t" in line]
    assert "".join(row[1] for row in rows if row[3] == "PUNCT") == ',""().'


def test_a_noun_before_a_noun_is_a_noun():
    assert (found("a bicycle lane")[0].lemma, found("a bicycle lane")[0].pos) == ("bicycle", "NOUN")


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("We live in this house.", "this"),
        ("They relied on it and added to it.", "it"),
        ("She is a friend of mine.", "mine"),
        ("That book is mine.", "mine"),
        ("It is either red or blue.", "either"),
        ("She used to live there.", "used"),
        ("Owing to the rain, we stayed.", "Owing"),
        ("It rained, according to the paper.", "according"),
        ("We went in spite of the rain.", "spite"),
        ("LONDON (AFP) - Prices rose.", "AFP"),
        ("He came to the emergency department (ED). The ED was full.", "ED"),
        ("They used ultrasound (US) first.", "US"),
        ("Apple released a new phone.", "Apple"),
        ("We met at the Apple store.", "Apple"),
        ("I met John at home.", "John"),
        ("Re: Your order", "Re"),
        ("It was a 1-0 win.", "1-0"),
        ("The effect was large (p < 0.05).", "p"),
        ("It falls into category (b) here.", "b"),
        ("The cells of E. coli grew.", "E"),
    ],
)
def test_no_target(text, word):
    covered = [part for target in targets(write("in.txt", text)) for part in target["word"].split()]
    assert covered and word not in covered


def test_an_acronym_keeps_the_sense_that_the_text_gives_it():
    assert "dna" in lemmas("They studied deoxyribonucleic acid (DNA).").split()


@pytest.mark.parametrize(
    ("text", "lemma", "pos"),
    [
        ("He was a square, stout, dark man.", "square", "ADJ"),
        ("We staged this fair.", "fair", "NOUN"),
    ],
)
def test_context_decides_the_class(text, lemma, pos):
    assert {target.lemma: target.pos for target in found(text)}[lemma] == pos


def test_the_confidence_of_a_found_target_covers_finding_it():
    [river] = targets(write("in.txt", "The river."))
    [marked] = targets(write("in.xml", corpus("The river/river/NOUN")))
    assert 0.8 < river["confidence"] < marked["confidence"] == 1


def test_a_dictionary_has_its_own_terms_and_names_found():
    rows = ["large language model\tn\tllm\ta program", "Apple\tn\tfirm\ta maker of phones"]
    write("senses.tsv", "\n".join(["lemma\tpos\tid\tgloss", *rows]))
    text = write("in.txt", "Apple trained two large language models.")
    assert list(keys(text, "--inventory", "senses.tsv").values()) == ["firm", "llm"]


def test_a_passage_is_read_once_and_not_at_all_without_a_selected_lemma():
    text, tokens = "The bank closed its doors.", []
    for wanted in ((), ["bank"], ["river"]):
        annotator = Annotator(mode="fast", lemmas=wanted, fit=False)
        list(annotator.text(text))
        tokens.append(annotator.engine.decider.shortlist.exit.tokens)
    assert tokens == [8, 8, 0]


def test_a_form_that_is_also_a_lemma_offers_the_senses_of_both():
    glasses = targets(write("in.txt", "He wears glasses."), "--top-k", "99")[-1]
    assert {choice["sense"].partition("%")[0] for choice in glasses["ranking"]} == {
        "glass",
        "glasses",
    }
    assert glasses["sense"].startswith(glasses["lemma"] + "%")


def test_words_are_cut_as_in_the_training_corpora():
    text = "Dr. O'Neil can't pay $1,000.50 for John's well-known U.S. cars--or cannot?"
    expected = "Dr. O'Neil ca n't pay $ 1,000.50 for John 's well-known U.S. cars -- or can not ?"
    assert split_words(text) == expected.split()


@pytest.mark.parametrize(
    "expected",
    [
        ["Ms. Crane left.", "She came back."],
        ['"Why?" he asked.', '"I do not know.', 'Go home."', "(He went.)", "Good."],
        ["It costs 3.5 million, e.g. here.", "Really?", "Yes!"],
    ],
)
def test_sentences(expected):
    assert [one.text for one in sentences(" ".join(expected))] == expected


def test_a_blank_line_ends_a_sentence_and_a_line_end_does_only_on_request():
    text = "A title\n\nthe first\nthe second"
    assert [one.text for one in sentences(text)] == ["A title", "the first\nthe second"]
    assert [one.text for one in sentences(text, by_line=True)] == [
        "A title",
        "the first",
        "the second",
    ]


PARTS = st.sampled_from(
    ["The bank", ". ", " ", "\n", "\r\n", '"', "Mr.", "n't", "?", "\f", "<&", "a-", "and"]
)
TEXTS = st.lists(PARTS | st.text(max_size=4), max_size=40).map("".join)


@given(TEXTS, st.integers(1, 9))
def test_offsets_index_the_source_however_it_arrives(text, size):
    whole = sentences(text) if text else []
    assert sentences(*(text[i : i + size] for i in range(0, len(text), size))) == whole
    for one in whole:
        assert text[one.offset : one.offset + len(one.text)] == one.text
        assert [one.text[start:end] for start, end in one.spans] == one.words
    assert "".join("".join(word for one in whole for word in one.words).split()) == "".join(
        text.split()
    )


def test_a_line_without_any_stop_is_cut_into_bounded_sentences():
    found = sentences("word " * 12_000)
    assert sum(len(one.words) for one in found) == 12_000
    assert max(len(one.words) for one in found) <= 5000


def test_hard_wraps_and_line_ends_change_nothing():
    flat = "\n\n".join(" ".join(part.split()) for part in STORY.split("\n\n"))
    wrapped = "\n\n".join(textwrap.fill(part, 20) for part in flat.split("\n\n"))
    expected = keys(write("flat.txt", flat))
    for text in (wrapped, *saved_variants(STORY).values()):
        assert keys(write("other.txt", text)) == expected


def test_jsonl_offsets_index_the_file():
    text = "😀 R&D costs < 5%.\r\n\fThe café\r\nclosed."
    found = records(write("in.txt", text))
    assert [target["word"] for record in found for target in record["targets"]][-1] == "closed"
    for record in found:
        for target in record["targets"]:
            assert text[record["offset"] :][target["start"] : target["end"]] == target["word"]


def test_filters_keep_ids_stable():
    path = EXAMPLES / "story.txt"
    everything, some = keys(path), keys(path, "--lemma", "Bank,fall", "--pos", "n")
    assert some == {name: key for name, key in everything.items() if key.startswith("bank%1")}
    assert len(some) == 2


def test_another_encoding_must_be_named():
    path = write("in.txt", "A river.\nThe café closed.".encode("latin-1"))
    assert "in.txt:2: this is not UTF-8 text" in failure("annotate", path, "-f", "key")
    assert records(path, "--encoding", "latin-1")[1]["text"] == "The café closed."
    assert "not UTF-8" in failure("annotate", write("wide.txt", "A river.".encode("utf-16-le")))
    esc("annotate", path, "--encoding", "nonsense", code=2)


def test_an_endless_word_is_refused():
    path = write("in.txt", "\n" + "a" * (limits.MAX_WORD_CHARACTERS + 1))
    assert "in.txt:2: a word has more than" in failure("annotate", path)


def test_empty_input_is_an_empty_corpus():
    assert esc("annotate", write("in.txt", "")).stdout.endswith('<corpus lang="en">\n</corpus>\n')

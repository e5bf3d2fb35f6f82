"""Words as they are really typed."""

import pytest
from helpers import corpus, esc, keys, records, targets, write
from test_text import FIND, found, lemmas, sentences

from esc_cli.formats.text import split
from esc_cli.pipeline.passages import Passage

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize(
    ("typed", "standard"),
    [
        ("My naïve fiancée ran two cafés.", "My naive fiancee ran two cafes."),
        ("A cafe\u0301 sold crème brûlée.", "A cafe sold creme brulee."),
        ("The ﬁsh ﬂed.", "The fish fled."),
        ("The govern-\nment sold a car-\r\n  pet.", "The government sold a carpet."),
        ("A well-\nknown mother-in-\nlaw sang.", "A well-known mother-in-law sang."),
        ("A car\u00ad\npet with-\nout a ta\u00adble.", "A carpet without a table."),
        ("We study pre-\nand postwar art.", "We study pre- and postwar art."),
        ("We won´t go and don`t know Joʼs dog.", "We won't go and don't know Jo's dog."),
        ("I cant swim and he wont try.", "I can't swim and he won't try."),
        ("Im sure hes late and they dont care.", "I'm sure he's late and they don't care."),
        ("We are gonna cook, and wanna eat.", "We are going to cook, and want to eat."),
        ("She was singin' and dancin all day.", "She was singing and dancing all day."),
        ("It was _very_ good and **quite** hot.", "It was very good and quite hot."),
        ("Policymakers studied its lifecycle.", "Policy makers studied its life cycle."),
        ("We recieved a diffrent adress.", "We received a different address."),
    ],
)
def test_a_spelling_gives_the_targets_of_the_standard_one(typed, standard):
    assert lemmas(typed) == lemmas(standard) != ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to mark.price@bank.example or @river.", "write"),
        ("Open report.doc, bank.co.uk or /home/river/notes.", "open"),
        ("It rained.then it snowed.", "rain then snow"),
        ("It flew at 90 km/h.", "fly 90 km/h"),
        ("The attorneys general met notaries public.", "attorney_general meet notary_public"),
        ("They faced courts martial.", "face court-martial"),
        ("The giraffe ate the baklava.", "giraffe eat baklava"),
        ("They hated the cant, as was their wont.", "hate cant be wont"),
        ("He said 'the cabin' twice.", "say cabin twice"),
    ],
)
def test_targets_found(text, expected):
    assert lemmas(text) == expected


def test_a_broken_word_is_one_word_for_offsets_and_for_the_model():
    [sentence] = split(["The car-\npet ﬁts."], "text", "d")
    carpet = next(FIND.each([sentence])).targets[0]
    assert sentence.in_context(carpet, 0)[1] == "car-\npet"
    passage = Passage(0)
    passage.add(sentence)
    assert passage.words == ["The", "carpet", "fits", "."]
    assert [one.words for one in sentences("a car-\npet", by_line=True)] == [
        ["a", "car", "-"],
        ["pet"],
    ]


def test_a_rare_word_or_a_name_is_not_taken_for_a_slip():
    read = lemmas("The Stroop test showed neuritic plaques after a transection.").split()
    assert "plaque" in read and {"strop", "neurotic", "transaction"}.isdisjoint(read)


def test_a_slip_is_found_by_its_lemma_and_is_less_sure():
    [slip] = targets(write("in.txt", "We waited at the wrong adress."), "--lemma", "address")
    assert (slip["word"], slip["lemma"]) == ("adress", "address")
    assert (
        found("We saw the sculptrue.")[-1].detection < found("We saw the sculpture.")[-1].detection
    )


def test_a_word_of_the_dictionary_is_no_slip():
    rows = "lemma\tpos\tid\tgloss\nadress\tv\tnew\tto undress\naddress\tn\told\ta place\n"
    options = "--inventory", write("senses.tsv", rows)
    assert "old" not in keys(write("in.txt", "We wrote down the adress."), *options).values()


def test_a_lemma_is_looked_up_without_its_accents_unless_the_inventory_has_them():
    assert keys(write("in.xml", corpus("cafés/café/NOUN"))) == {"t0": "cafe%1:06:00::"}
    assert len(keys(write("in.txt", "A café by the river."), "--lemma", "café")) == 1
    assert "cafe%1:06:00::" in esc("senses", "Café").stdout
    write("senses.tsv", "lemma\tpos\tid\tgloss\nrosé\tn\twine\ta wine\nrose\tn\tflower\ta flower\n")
    found = keys(write("in.txt", "A rosé and a rose."), "--inventory", "senses.tsv")
    assert list(found.values()) == ["wine", "flower"]


@pytest.mark.parametrize(
    "text",
    [
        "Die Bank war am Ende der Stadt, und der Hut lag dort.",
        "Le chat mange du pain dans la rue avec son ami.",
        "El pan y la sopa son para los hombres.",
    ],
)
def test_another_language_is_skipped_and_named(text):
    path = write("in.txt", f"{text}\n\nThe river.")
    assert "not English: " in esc("annotate", path, "-o", "out.jsonl").stderr
    *foreign, river = targets("out.jsonl")
    assert {target["skipped"] for target in foreign} == {"not English"}
    assert river["sense"] == "river%1:17:00::"
    assert all("sense" in target for target in records(path, "--redo")[0]["targets"])

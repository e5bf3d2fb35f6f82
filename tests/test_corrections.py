import csv
import io
import json
from pathlib import Path

import pytest
from helpers import esc, failure, scored, targets, write
from tagged import DOG, EAT, MONEY, SLOPE, jsonl, rows

from esc_cli.formats.answers import gold_of
from esc_cli.formats.reading import Reader
from esc_cli.inventory.wordnet import wordnet
from esc_cli.pipeline.find import sentences_with_targets

pytestmark = pytest.mark.usefixtures("here")

FAST = ("--mode", "fast", "--threads", "1")


@pytest.fixture
def found():
    """Writes a.jsonl, and gives the rows of its concordance."""
    jsonl(
        "a.jsonl",
        f'=The café\'s [dog|{DOG}|0.9] - it sat on the [bank|{MONEY}|0.4], "wet".',
        f"We [ate|{EAT}|0.8] at the [bank|{MONEY}|0.7] on 1/2/2020.",
    )
    return rows("find", "a.jsonl")


def save(found, columns=None, delimiter="\t", encoding="utf-8", above="", **dialect):
    out = io.StringIO()
    writer = csv.DictWriter(
        out, columns or list(found[0]), extrasaction="ignore", delimiter=delimiter, **dialect
    )
    writer.writeheader()
    writer.writerows(found)
    return write("fixes.tsv", (above + out.getvalue()).encode(encoding))


def corrected(*options):
    answers = targets("a.jsonl", "--corrections", "fixes.tsv", *FAST, *options)
    return [(one.get("sense") or one["skipped"], one.get("confidence")) for one in answers]


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"delimiter": ";", "encoding": "utf-8-sig"},
        {"delimiter": ",", "quoting": csv.QUOTE_ALL},
        {"encoding": "utf-16"},
        {"above": "Checked by Ann\r\n\r\n"},
        {"columns": ["id", "word", "right", "sense", "confidence"]},
        {"columns": ["note", "sense", "confidence", "right", "word", "left", "id"]},
    ],
)
def test_a_sheet_goes_back_in_however_it_was_saved(found, saved):
    found[1]["sense"] = f" {SLOPE} "
    found[0]["confidence"], found[3]["right"] = "0,9", "on 01/02/20."
    save(found[::-1], **saved)
    assert corrected() == [(DOG, 0.9), (SLOPE, None), (EAT, 0.8), (MONEY, 0.7)]
    assert scored("fixes.tsv", "a.jsonl")["f1"] == 75


@pytest.mark.parametrize("name", [SLOPE, "bank.n.01", "09213565-n", "i85041"])
def test_any_id_will_do_and_the_gloss_follows(found, name):
    save([{"id": found[1]["id"], "sense": name}])
    target = targets("a.jsonl", "--corrections", "fixes.tsv", *FAST)[1]
    assert (target["sense"], target["synset"]) == (SLOPE, "09213565-n")
    assert target["gloss"].startswith("sloping land")


def test_senses_are_confirmed_and_rejected_and_stay_so(found):
    found[1]["confidence"] = found[3]["sense"] = ""
    save(found)
    result = esc("annotate", "a.jsonl", "--corrections", "fixes.tsv", "-o", "b.jsonl", *FAST)
    assert "corrections: 1 confirmed, 1 rejected" in result.stderr
    assert [row["word"] for row in rows("find", "b.jsonl", "--doubtful", "9")] == ["ate", "dog"]
    assert targets("b.jsonl", *FAST)[3]["skipped"] == "rejected"


def test_a_correction_may_change_the_part_of_speech_and_outranks_redo(found):
    save([found[1] | {"sense": "bank%2:40:00::"}])
    options = "--corrections", "fixes.tsv", "--redo", "--min-confidence", "1"
    target = targets("a.jsonl", *options, *FAST)[1]
    assert (target["sense"], target["pos"]) == ("bank%2:40:00::", "VERB")


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([{"sense": "bank%1:99:00::"}], "fixes.tsv:2: WordNet 3.0 has no 'bank%1:99:00::'"),
        ([{"sense": DOG}], f"fixes.tsv:2: {DOG} is no sense of 'bank'"),
        ([{"sense": SLOPE}, {"sense": "bank.n.03"}], "fixes.tsv:3: line 2 gives"),
        ([{"sense": SLOPE, "id": "other"}], "fixes.tsv:2: no target has the id other"),
        ([{"sense": SLOPE, "left": "Another text has a"}], "fixes.tsv:2: no target"),
        ([{"sense": SLOPE, "id": ""}], "fixes.tsv:2: this row has a sense but no id"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(found, edits, message):
    save([found[1] | edit for edit in edits])
    options = "--corrections", "fixes.tsv", "-o", "b.jsonl"
    assert message in failure("annotate", "a.jsonl", *options, *FAST)
    assert not Path("b.jsonl").exists()


def test_a_row_that_meets_no_target_is_reported_even_when_quiet(found):
    save([found[1], found[1] | {"sense": SLOPE}, found[2] | {"id": "other"}])
    result = esc("annotate", "a.jsonl", "--corrections", "fixes.tsv", "-q", "-f", "key", *FAST)
    assert result.stderr.startswith("Warning: fixes.tsv:4: no target") and SLOPE in result.stdout


def test_a_row_with_less_context_still_meets_its_target(found):
    save([found[1] | {"sense": SLOPE, "left": "on the", "right": ""}])
    assert corrected()[1] == (SLOPE, None)


def test_the_corrections_are_never_overwritten(found):
    options = "--corrections", save(found), "-o", "fixes.tsv"
    assert "is also an input" in failure("annotate", "a.jsonl", *options)


def test_rows_of_a_job_correct_the_original_text_and_only_their_own_file():
    for name in "ab":
        write(f"texts/{name}.txt", "A river.")
    esc("annotate", "texts", "-o", "tagged/", "-f", "jsonl", *FAST)
    save([rows("find", "tagged")[1] | {"sense": ""}])
    options = "--corrections", "fixes.tsv", *FAST
    assert [one.get("skipped") for one in targets("texts", *options)] == [None, "rejected"]
    result = esc("annotate", "tagged", "-o", "corrected/", "-f", "jsonl", *options)
    assert "corrections: 1 rejected" in result.stderr
    assert json.loads(Path("corrected/b.jsonl").read_text())["targets"][0]["skipped"] == "rejected"
    assert "another folder" in failure("annotate", "tagged", "-o", "corrected/", "-f", "jsonl")


def test_a_concordance_reads_as_a_corpus(found):
    found[1] |= {"sense": SLOPE, "confidence": "40%", "Checked by": "Ann"}
    sentences = list(Reader().sentences(str(save(found, list(found[1])))))
    sentence, (target,) = sentences[1], sentences[1].targets
    assert sentence.text == '=The café\'s dog - it sat on the bank, "wet".' and sentence.isolated
    assert sentence.words[target.first : target.stop] == ["bank"]
    assert (target.id, target.sense, target.confidence) == (found[1]["id"], SLOPE, 0.4)
    assert sentence.fields == {"Checked by": "Ann"}


def test_training_takes_a_concordance_as_its_corpus(found):
    (sentence,) = sentences_with_targets(str(save([found[1] | {"sense": SLOPE}])), wordnet())
    assert [(one.lemma, one.pos, one.sense) for one in sentence.targets] == [
        ("bank", "NOUN", SLOPE)
    ]
    assert gold_of("fixes.tsv") == {found[1]["id"]: {SLOPE}}

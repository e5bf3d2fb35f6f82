import json
import random
from pathlib import Path

import numpy as np
import pytest
import tiny
from esc_cli.training.data.corpus import load_corpus
from esc_cli.training.data.pairs import TextPair, batches_without_duplicates, merged, text_pairs
from esc_cli.training.data.spec import CorpusSpec
from esc_cli.training.experiments.tables import accuracy_table, t_test_table
from helpers import DATA, EXAMPLES, esc, failure, saved_variants, scored, write
from hypothesis import given
from hypothesis import strategies as st

from esc_cli import wic
from esc_cli.engine.model import Model
from esc_cli.engine.settings import ShortlistEncoding
from esc_cli.engine.shortlist import ShortlistEncoder
from esc_cli.formats.reading import Reader
from esc_cli.formats.wic import gold_beside, read_pairs
from esc_cli.inventory.opening import open_inventory

pytestmark = pytest.mark.usefixtures("here")

TABBED = (EXAMPLES / "pairs.data.txt").read_text()
OBJECTS = [
    {
        "id": name,
        "lemma": "bank",
        "sentence1": "The bank approved the loan.",
        "start1": "4",
        "end1": "8",
        "sentence2": text,
        "start2": text.index("bank"),
        "end2": text.index("bank") + 4,
    }
    for name, text in (("a", "My bank charges high fees."), ("b", "We fished from the river bank."))
]


def answered(*arguments):
    return json.loads(esc("wic", *arguments, "--json").stdout)


def test_all_forms_of_a_pair_give_the_same_similarity():
    def similarities(*arguments):
        return [answer["similarity"] for answer in answered(*arguments, "--threshold=0")["answers"]]

    expected = similarities(write("clean", TABBED))
    for text in (*saved_variants(TABBED).values(), json.dumps(OBJECTS, indent=2)):
        assert similarities(write("other", text)) == expected
    assert (
        similarities("The [bank] approved the loan.", "My <t>bank</t> charges high fees.")
        == expected[:1]
    )


def test_gold_is_matched_by_id_and_the_threshold_decides():
    pairs = write("pairs", json.dumps(OBJECTS))
    gold = write("gold", json.dumps([{"id": "b", "tag": "F"}, {"id": "a", "tag": "T"}]))
    assert [pair.same for pair in read_pairs(pairs, gold)] == [True, False]
    assert answered(pairs, "--gold", gold, "--threshold=-1")["accuracy"] == 50
    assert esc("wic", pairs, "--threshold=1").stdout.startswith("a\tbank\tdifferent\t0.")


@pytest.mark.parametrize(
    ("pairs", "gold", "message"),
    [
        (TABBED.replace("1-5", "1-7"), "T\nF", "pairs:2: no word 7"),
        (TABBED.replace("1-5", "x"), "T\nF", "pairs:2: expected word"),
        (
            json.dumps([OBJECTS[0], OBJECTS[1] | {"end2": 99}], indent=1),
            "T\nF",
            "pairs:12: characters",
        ),
        (TABBED, "T", "gold:1: it ends after 1 answers to 2 pairs"),
        (TABBED, "T\nF\nT", "gold:3: more answers"),
        (TABBED, "T\nmaybe", "gold:2: expected T or F"),
    ],
)
def test_bad_input_names_its_line(pairs, gold, message):
    assert message in failure("wic", write("pairs", pairs), "--gold", write("gold", gold))


@given(st.lists(st.tuples(st.integers(-5, 5), st.booleans()), min_size=1))
def test_no_threshold_beats_the_best(pairs):
    cosines, same = np.array([value / 5 for value, _ in pairs]), [label for _, label in pairs]
    best = wic.accuracy(cosines, same, wic.best_threshold(cosines, same))
    assert best == max(wic.accuracy(cosines, same, other) for other in [*cosines, 2])


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9))))
def test_merged_pairs_are_unique_and_batches_repeat_no_text(numbers):
    pairs = merged([[TextPair((a,), (b,), True) for a, b in numbers]] * 2)
    assert len(pairs) == len(set(map(frozenset, numbers)))
    batches = batches_without_duplicates(pairs, 3, random.Random(0))
    assert sorted(pair for batch in batches for pair in batch) == sorted(pairs)
    for batch in batches:
        texts = [text for pair in batch for text in set(pair[:2])]
        assert len(texts) == len(set(texts))


def test_a_wsd_instance_makes_a_right_and_a_wrong_pair_of_marked_texts(here):
    tiny.write_task(here)
    vocabulary = Model().vocabulary("shortlist")
    encoder = ShortlistEncoder(vocabulary, ShortlistEncoding(markers=("[unused0]", "[unused1]")))
    right, wrong, *rest = text_pairs(
        load_corpus(CorpusSpec(path="task", inventory="senses.tsv"), here), encoder
    )
    assert right == (
        (
            101,
            *vocabulary.text("the"),
            *vocabulary.text("money money money"),
            1,
            *vocabulary.text("bank"),
            2,
            102,
        ),
        (101, 1, *vocabulary.text("money or loan or cash"), 2, 102),
        True,
    )
    assert (wrong.first, wrong.second[2], wrong.same) == (
        right.first,
        vocabulary.text("river")[0],
        False,
    )
    assert sum(pair.same for pair in rest) * 2 == len(rest)


@pytest.fixture
def wic_task(here):
    tiny.write_task(here)
    cues = ["money", "loan", "cash", "river", "water", "fish"]
    pairs = [(i, j) for i in range(6) for j in range(i)]
    write(
        "w.data.txt",
        "".join(f"bank\tN\t2-2\tthe {cues[i]} bank\ta {cues[j]} bank\n" for i, j in pairs),
    )
    write("w.gold.txt", "".join("TF"[i // 3 != j // 3] + "\n" for i, j in pairs))


WIC = '{ source = "wic", path = "w.data.txt" }'
QUICK = [
    "learning_rate=0.003",
    "epochs=8",
    "batch_pairs=4",
    "dropout=false",
    "patience=8",
    "checks=5",
]


@pytest.mark.usefixtures("wic_task")
def test_a_jointly_trained_model_serves_both_commands(encoders):
    changes = [*QUICK, f"corpora=[{WIC}, {tiny.TASK}]", f"dev=[{WIC}, {tiny.TASK}]"]
    options = [part for change in changes for part in ("--set", change)]
    esc(
        "train",
        "wic-paper",
        "--encoder",
        encoders("roberta"),
        "-o",
        "run",
        "--device=cpu",
        *options,
    )
    assert len(Model("run/model").vocabulary("shortlist").marker("<t>")) == 1
    assert answered("w.data.txt", "--gold", "w.gold.txt", "-m", "run/model")["accuracy"] == 100
    esc(
        "annotate", "task.data.xml", "-m", "run/model", "--inventory", "senses.tsv", "-o", "out.key"
    )
    assert scored("task.gold.key.txt", "out.key")["f1"] == 100
    esc("wic", "w.data.txt", "-m", "run/model", "--threshold", "0.25", "--store")
    assert answered("w.data.txt", "-m", "run/model")["threshold"] == 0.25


@pytest.mark.usefixtures("wic_task")
def test_an_experiment_prints_its_tables_warns_of_leaks_and_resumes(encoders):
    sets = "".join(
        f"[sets.{name}]\ntrain = {s}\ndev = {s}\ntest = {s}\n"
        for name, s in (("W", WIC), ("S", tiny.TASK))
    )
    mixes = '[mixes]\nW = ["W"]\n"W + S" = ["W", "S"]\n'
    write(
        "e.toml",
        f'overrides = {json.dumps(QUICK)}\nseeds = [1, 2]\ncompare = [["W + S", "W"]]\n'
        f"{sets}{mixes}",
    )
    command = [
        "experiment",
        "e.toml",
        "-o",
        "run",
        "--encoder",
        encoders("bert"),
        "--device=cpu",
        "--set",
        "epochs=2",
    ]
    first = esc(*command)
    assert [line.split("  ")[0] for line in first.stdout.splitlines()[:5]] == [
        "train",
        "W",
        "W + S",
        "Untrained",
        "Random",
    ]
    assert "100.0% of the test sentences of W are in the training data of W" in first.stderr
    Path("run/W-2.json").unlink()
    again = esc(*command)
    assert again.stdout == first.stdout
    assert "update" not in again.stderr
    assert "other settings" in esc(*command, "--set", "margin=0.4", code=1).stderr


def test_the_tables_hold_ranges_and_welchs_test():
    results = {
        "A": [{"t": v} for v in (0.70, 0.72, 0.77)],
        "B": [{"t": v} for v in (0.60, 0.61, 0.62)],
    }
    assert accuracy_table(results)[1] == ["A", "0.730 +0.040 -0.030"]
    assert t_test_table(results, [("A", "B")])[1][-3:] == ["+0.120", "+5.55", "0.022"]


def test_the_overlap_matrix():
    write("a.txt", "The bank approved the loan. Nothing else.")
    lines = esc("overlap", "a.txt", write("pairs", TABBED)).stdout.splitlines()
    assert [line.split()[2:] for line in lines[1:]] == [
        ["2", "100.0", "50.0"],
        ["3", "33.3", "100.0"],
    ]


@pytest.mark.real_data
def test_every_wic_and_fews_file_is_read():
    paths = sorted(str(path) for path in DATA.glob("wic/*/*.data*"))
    sizes = [len(read_pairs(path, gold_beside(path))) for path in paths]
    assert sizes[:6] == [1000, 1000, 8000, 638, 1400, 5428]
    assert len(sizes) == 8
    inventory = open_inventory(DATA / "fews/senses.partial.txt")
    found = [
        one.targets[0] for path in DATA.glob("fews/*.gz") for one in Reader().sentences(str(path))
    ]
    assert len(found) == 20_000
    assert sum(bool(inventory.candidates(one.lemma, one.pos)) for one in found) >= 218

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import tiny
import torch
from esc_cli.export.reading import read_checkpoint
from esc_cli.training.experiments.grid import EXPERIMENTS, read_grid
from esc_cli.training.origin import averaged
from esc_cli.training.recipe import RECIPES, read_recipe
from esc_cli.training.teachers import Library
from helpers import CORPUS, ESC, EXAMPLES, esc, failure, keys, scored, targets, write

from esc_cli.engine.model import Model

CPU = ["--device", "cpu"]


@pytest.fixture(autouse=True)
def task(here):
    tiny.write_task(here)


def f1(model, *options):
    esc(
        "annotate",
        "task.data.xml",
        "-m",
        model,
        "--inventory",
        "senses.tsv",
        "-o",
        "out.key",
        *options,
    )
    return scored("task.gold.key.txt", "out.key")["f1"]


def weights(run, stage="one"):
    checkpoint = read_checkpoint(Path(run, stage))
    return checkpoint.weights | checkpoint.space


def same(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


SMALL = (
    '{ glosses = "hinted", markers = ["[unused0]", "[unused1]"], cosine = 5.0, gloss_tokens = 2 }'
)
KINDS = {
    "escher": {"loss": '"candidates"', "encoding": SMALL, "epochs": 35, "batch_tokens": 200},
    "shortlist": {"epochs": 12, "batch_tokens": 100, "word_dropout": 0.02},
}


@pytest.mark.parametrize("kind", KINDS)
def test_train_kill_resume_export_annotate(encoders, kind):
    dropout = json.dumps(kind == "shortlist")  # With it, so small an ESCHER learns too slowly.
    write("r.toml", tiny.stage("one", kind, encoders("bert"), dropout=dropout, **KINDS[kind]))
    with subprocess.Popen(
        [*ESC, "train", "r.toml", "-o", "killed", "--set", "save_seconds=0", *CPU]
    ) as child:
        while not Path("killed/one/checkpoint.pt").exists():
            assert child.poll() is None
            time.sleep(0.01)
        child.kill()
    assert "resuming after update" in esc("train", "r.toml", "-o", "killed", *CPU).stderr
    assert "development score 100.0" in esc("train", "r.toml", "-o", "whole", *CPU).stderr
    assert same(weights("killed"), weights("whole"))
    assert f1("killed/model") == 100
    assert esc("train", "r.toml", "-o", "whole", *CPU).stderr == ""
    esc("train", "r.toml", "-o", "whole", "--set", "precision=float32", *CPU)
    assert Model("whole/model").network(kind).cpu == "float32"
    assert "another `seed`" in failure("train", "r.toml", "-o", "whole", "--set", "seed=2", *CPU)


@pytest.mark.parametrize("family", ["bart", "roberta"])
def test_the_papers_recipe_learns_and_stops_early(encoders, family):
    # All that a tiny model with the plain head learns in seconds is to find a given definition.
    answers = Path("task.gold.key.txt").read_text().splitlines(True)
    write(
        "task.gold.key.txt", "".join(one for one in answers if "bank.2" in one or "cloud.1" in one)
    )
    changes = [
        "learning_rate=0.005",
        "accumulate=2",
        "batch_tokens=400",
        "validate_every=20",
        "checks=5",
        "patience=2",
        "dropout=false",
        "precision=float32",
    ]
    options = ["--corpus", "task.data.xml", "--dev", "task.data.xml", "--inventory", "senses.tsv"]
    options += [part for change in changes for part in ("--set", change)]
    esc("train", "escher-paper", "-o", "run", "--encoder", encoders(family), *options, *CPU)
    progress = read_checkpoint(Path("run/escher")).training["progress"]
    assert progress["since_best"] == 2
    assert f1("run/model") == round(progress["best"], 1) > 75


def test_new_senses_are_learned_behind_an_encoder_that_stays_as_it_is(encoders):
    fresh = {"surroundings": "true", "sharpness": 0.7, "head_rate": 3e-3, "epochs": 4}
    stages = [
        tiny.stage("one", "shortlist", encoders("bert"), **KINDS["shortlist"]),
        tiny.stage("two", "senses", start='"one"', **fresh),
        tiny.stage("three", "shortlist", start='"two"', learning_rate=1e-5, **fresh),
    ]
    esc("train", write("r.toml", "\n".join(stages)), "-o", "run", *CPU)
    mean = averaged(["two", "three"], "shortlist", Library(Path("run"), torch.device("cpu")))
    for name, value in mean.weights.items():
        assert torch.allclose(
            2 * value, weights("run", "two")[name] + weights("run", "three")[name]
        )
    before, after = (read_checkpoint(Path("run", name)) for name in ("one", "two"))
    assert same(before.weights, after.weights)
    assert not torch.equal(before.space["vectors"], after.space["vectors"])
    assert f1("run/two/model") == f1("run/model") == 100
    shutil.rmtree("run/one")
    changed = ["--set", "one.epochs=1", *CPU]
    message = esc("train", "r.toml", "-o", "run", *changed, code=1).stderr
    assert "before stage one was last trained" in message


def test_new_senses_replace_all_of_a_model_folders():
    stored = Path(__file__).with_name("stored") / "format-1" / "model"
    unseen = "crane\tn\tcrane.1\ta bird\ncrane\tn\tcrane.2\ta hoist\n"
    write("senses.tsv", Path("senses.tsv").read_text().replace("rain or sky", "rain") + unseen)
    write("r.toml", tiny.stage("one", "senses", start=json.dumps(str(stored)), max_updates=1))
    esc("train", "r.toml", "-o", "run", *CPU)
    assert len(weights("run")["vectors"]) == 6


def test_xlnet_trains(encoders):
    from esc_cli.training.stages import Run

    write("r.toml", tiny.stage("one", "escher", encoders("xlnet"), **KINDS["escher"]))
    recipe = read_recipe("r.toml")
    Run(recipe, Path(), Path("run"), torch.device("cpu"), print).train("one", recipe.stages["one"])
    assert read_checkpoint(Path("run/one")).training["progress"]["best"] > 90


THREADS_AT_EXIT = """
import atexit, os, pathlib
from esc_cli.cli import main

@atexit.register
def list_threads():
    names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
    pathlib.Path(f"threads{os.environ['RANK']}").write_text("".join(names))

main()
"""


def test_two_processes_learn_what_one_does_with_twice_the_batches(encoders):
    kind = "shortlist"  # It has both dense and sparse gradients.
    values = KINDS[kind] | {"max_updates": 4, "precision": '"float32"', "learning_rate": 1e-3}
    write("r.toml", tiny.stage("one", kind, encoders("bert"), **values))
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    write("run.py", THREADS_AT_EXIT)
    command = [*torchrun, *loopback, "run.py", "train", "r.toml", "-o", "two", *CPU]
    subprocess.run(["env", "GLOO_SOCKET_IFNAME=lo", *command], check=True)
    for rank in (0, 1):  # A thread of the group that is left can abort the process as it exits.
        assert "gloo" not in Path(f"threads{rank}").read_text()
    esc("train", "r.toml", "-o", "one", "--set", "accumulate=2", *CPU)
    name = "encoder.encoder.layer.0.output.dense.weight"
    start = tiny.checkpoint(encoders("bert"), Model("two/model").network(kind).encoding).weights[
        name
    ]
    moved, gap = weights("one")[name] - start, weights("one")[name] - weights("two")[name]
    assert gap.norm() < 0.02 * moved.norm()


def test_a_teacher_labels_text_for_two_students_in_one_command(encoders):
    text = '[{ path = "task", inventory = "senses.tsv", source = "unlabelled" }]'
    taught = {"teacher": '"teacher"', "corpora": text}
    stages = [
        tiny.stage("teacher", "escher", encoders("bert"), **KINDS["escher"]),
        tiny.stage("first", "shortlist", encoders("bert"), **KINDS["shortlist"], **taught),
        tiny.stage(
            "second",
            "escher",
            start='"teacher"',
            shortlist='"first"',
            loss='"candidates"',
            learning_rate=1e-4,
            **taught,
        ),
        f'[stages.both]\nkind = "bundle"\nshortlist = "first"\nescher = "second"\n'
        f"dev = [{tiny.TASK}]\nchecks = 5",
    ]
    esc("train", write("r.toml", "\n".join(stages)), "-o", "run", *CPU)
    assert [f1("run/model", "--mode", mode) for mode in ("fast", "balanced", "full")] == [100] * 3
    uncalibrated = read_checkpoint(Path("run/first")).tuning.known.shortlist
    assert Model("run/model").settings.known.shortlist.shortlist > uncalibrated.shortlist


def test_the_shipped_model_is_fine_tuned_on_a_dictionarys_examples():
    rows = [
        f"blick\tn\t{sense}\ta thing\t{text}\n"
        for sense, text in (("a", "A blick barked."), ("b", "A blick of soup."))
    ]
    rows = [row.replace("a thing", f"thing {n}") for n, row in enumerate(rows)]
    write("mine.tsv", "lemma\tpos\tid\tgloss\texamples\n" + "".join(rows))
    options = [
        "--inventory",
        "mine.tsv",
        "--stage",
        "shortlist",
        "--set",
        "epochs=12",
        "--set",
        "precision=int8",
        "--set",
        "checks=30",
    ]
    esc("train", "fine-tune", "-o", "run", *options, *CPU)
    text = write("in.txt", "The blick barked. She ate a blick of soup.")
    tuned = ["-m", "run/shortlist/model"]
    assert [target["sense"] for target in targets(text, "--inventory", "mine.tsv", *tuned)] == [
        "a",
        "b",
    ]
    before, after = keys(CORPUS, "--mode", "fast"), keys(CORPUS, *tuned)
    assert len(before.items() & after.items()) >= 8
    assert Model("run/shortlist/model").settings.known == Model().settings.known


def test_fine_tuning_on_a_corrected_concordance_learns_it_and_says_so():
    text = write("in.txt", "She sat on the bank of the river.")
    esc("annotate", text, "--lemma", "bank", "-o", "check.tsv")
    sheet, building = Path("check.tsv"), "bank%1:06:00::"
    sheet.write_text(sheet.read_text().replace("bank%1:17:01::", building))
    changes = ["--set=epochs=30", "--set=precision=int8", "--set=checks=10", "--stage=shortlist"]
    report = esc("train", "fine-tune", "--corpus", "check.tsv", "-o", "run", *changes, *CPU).stderr
    assert "score on its training data before training 0.0" in report
    assert "score on its training data 100.0" in report
    [bank] = targets(text, "--lemma", "bank", "-m", "run/shortlist/model")
    assert bank["sense"] == building


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[stages.a]\nkind = escher", "r.toml:2:"),
        ('[stages.a]\nkind = "escher"\nepoch = 1', "unknown field `epoch`"),
        ('[stages.a]\nkind = "escher"', "either `encoder` or `start`"),
        (tiny.stage("a", "senses", "x", adapters=2), "reads its encoder as it is"),
        (tiny.stage("a", "distil", "x"), "needs a `teacher`"),
        (tiny.stage("a", "escher", "x", corpora='[{ path = "absent" }]'), "absent"),
        (tiny.stage("a", "escher", "x", corpora='[{ path = "task" }]'), "no ambiguous word"),
    ],
)
def test_a_bad_recipe_is_one_line(text, message):
    assert message in failure("train", write("r.toml", text), "-o", "run")


def test_all_recipes_and_experiments_that_come_with_esc_are_valid():
    corpora = [f'corpora=[{{path="{EXAMPLES}"}}]']
    recipes = [read_recipe(path.stem, corpora) for path in RECIPES.glob("*.toml")]
    grids = [read_grid(path.stem) for path in EXPERIMENTS.glob("*.toml")]
    assert len(recipes) == 6
    assert all(read_recipe(grid.recipe, grid.overrides).stages for grid in grids)


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch has no GPU")
@pytest.mark.parametrize("kind", KINDS)
def test_training_on_cuda(encoders, kind):
    write("r.toml", tiny.stage("one", kind, encoders("bert"), **KINDS[kind]))
    esc("train", "r.toml", "-o", "run", "--device", "cuda")
    assert f1("run/model") == 100

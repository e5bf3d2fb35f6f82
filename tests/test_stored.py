"""What a released esc wrote must open in every later one. Add to `stored/`, but never change it."""

import shutil
from pathlib import Path

import pytest
import tiny
from helpers import esc, keys, write

from esc_cli.formats.answers import read_answers

STORED = sorted((Path(__file__).parent / "stored").iterdir())

pytestmark = pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def task(here):
    tiny.write_task(here, cue_is_target=True)


def is_right(*options):
    found = keys("task.data.xml", "--inventory", "senses.tsv", *options)
    return {name: {key} for name, key in found.items()} == read_answers("task.gold.key.txt")


@pytest.mark.parametrize("mode", ["fast", "full"])
def test_a_model_folder_answers_as_it_did(stored, mode):
    assert is_right("-m", stored / "model", "--mode", mode)


@pytest.mark.parametrize("kind", ["escher", "shortlist"])
def test_a_checkpoint_exports(stored, kind):
    esc("export", stored / kind, "-o", "model", "--checks", "3")
    assert is_right("-m", "model")


def test_an_unfinished_run_goes_on(stored):
    for name in ("resumed", "escher"):
        shutil.copytree(stored / name, Path("run", name))
    recipe = write("r.toml", (stored / "recipe.toml").read_text())
    result = esc("train", recipe, "-o", "run", "--stage", "resumed", "--device", "cpu")
    assert "resuming after update" in result.stderr
    assert is_right("-m", "run/resumed/model")


@pytest.mark.parametrize("suffix", ["xml", "jsonl", "conllu"])
def test_an_annotated_file_keeps_its_senses(stored, suffix):
    expected = (stored / "annotated.key").read_text().split()[1::2]
    assert list(keys(stored / f"annotated.{suffix}").values()) == expected

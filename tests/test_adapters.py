"""Models on a stock encoder: their training, their first use, and the students that they teach."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import torch
from esc_cli.export.lora import FrozenLinear
from esc_cli.export.reading import read_checkpoint
from helpers import ESC, esc, failure, keys, write

from esc_cli.engine.model import Model
from esc_cli.engine.session import Session
from esc_cli.formats.answers import read_answers

TASK = ["task.data.xml", "--inventory", "senses.tsv"]
SHORTLIST = '{ layers = [1, 2], glosses = "headed", spelling = "natural" }'
ESCHER = '{ layers = [2], glosses = "headed", markers = ["[", "]"], cosine = 5.0 }'


@pytest.fixture(scope="module")
def trained(tmp_path_factory, encoders):
    folder = tmp_path_factory.mktemp("adapters")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr("esc_cli.engine.building.cache", lambda: folder / "built")
        tiny.write_task(folder, cue_is_target=True)  # A frozen random encoder ignores context.
        stock = json.dumps(str(shutil.copytree(encoders("bert"), folder / "stock")))
        common = {"encoder": stock, "export": "false"}
        stages = [
            tiny.stage(
                "teacher", "senses", encoding=SHORTLIST, epochs=40, head_rate=1e-2, **common
            ),
            tiny.stage(
                "escher", "escher", encoding=ESCHER, adapters=4, loss='"candidates"', epochs=20,
                batch_tokens=300, learning_rate=1e-2, **common,
            ),
            '[stages.both]\nkind = "bundle"\nshortlist = "teacher"\nescher = "escher"\n'
            f'precision = "int8"\nchecks = 5\ndev = [{tiny.TASK}]',
        ]  # fmt: skip
        esc("train", write("r.toml", "\n".join(stages)), "-o", "run", "--device", "cpu")
    return folder


@pytest.fixture(autouse=True)
def run(here, cache, trained):
    tiny.write_task(here, cue_is_target=True)
    shutil.copytree(trained / "run", "run")


def accuracy(*options):
    gold, found = read_answers("task.gold.key.txt"), keys(*TASK, *options)
    return sum(found[name] in senses for name, senses in gold.items()) / len(gold)


def test_the_folder_holds_no_encoder_and_builds_its_graphs_once(cache, trained):
    assert {path.suffix for path in Path("run/model").iterdir()} == {".safetensors", ".json", ".gz"}
    assert not any("LayerNorm" in name for name in read_checkpoint(Path("run/escher")).weights)
    assert accuracy("-m", "run/model", "--mode", "fast") > 0.95
    assert [path.name.split("-")[0] for path in cache.iterdir() if path.is_dir()] == ["shortlist"]
    assert accuracy("-m", "run/model", "--mode", "full") > 0.95
    hidden = (trained / "stock").rename(trained / "hidden")
    try:
        assert accuracy("-m", "run/model") > 0.95
    finally:
        hidden.rename(trained / "stock")


def test_the_adapters_alone_have_learned_the_task():
    esc("export", "run/escher", "-o", "alone", "--checks", "20", "--precision", "int8")
    assert accuracy("-m", "alone") > 0.95
    assert min(Model("alone").network("escher").agreement.values()) >= 0.9


def test_another_encoder_or_a_failed_build_leaves_nothing(cache, monkeypatch):
    settings = Path("run/model/esc.json")
    good, base = settings.read_text(), Model("run/model").network("shortlist").base
    settings.write_text(good.replace(base.sha256["model.safetensors"], "0" * 64))
    assert "that this model was trained on" in failure("annotate", *TASK, "-m", "run/model")
    settings.write_text(good)

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("esc_cli.export.adapted.write_graphs", full)
        assert "No space" in failure("annotate", *TASK, "-m", "run/model")
    assert not any(path.is_dir() for path in cache.iterdir())
    assert accuracy("-m", "run/model") > 0.95


def test_damaged_graphs_say_how_to_build_them_again(cache):
    keys(*TASK, "-m", "run/model", "--mode", "fast")
    write(next(cache.glob("*/weights.bin")), "short")
    assert "delete its folder" in failure("annotate", *TASK, "-m", "run/model")


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache on Linux")
def test_shards_that_start_together_build_once_without_torch(here):
    write("blocked/torch.py", "raise ImportError")
    environment = os.environ | {"XDG_CACHE_HOME": str(here / "xdg"), "PYTHONPATH": "blocked"}
    command = [*ESC, "annotate", *TASK, "-m", "run/model", "-f", "key", "-q"]
    shards = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (shard.communicate()[0] for shard in shards)
    assert first == second
    assert len(first.splitlines()) == 90
    assert len([path for path in Path("xdg/esc").iterdir() if path.is_dir()]) == 2


def test_it_is_fine_tuned_from_its_folder(cache):
    gold = Path("task.gold.key.txt")
    gold.write_text(
        gold.read_text().replace("k.1", "k.x").replace("k.2", "k.1").replace("k.x", "k.2")
    )
    assert accuracy("-m", "run/model") < 0.5
    changes = [
        "start=run/model",
        "epochs=12",
        "head_rate=1e-2",
        "escher.learning_rate=1e-2",
        "checks=2",
    ]
    changes[2] = f"shortlist.{changes[2]}"
    options = ["--corpus", *TASK, "--dev", TASK[0], *(f"--set={one}" for one in changes)]
    report = esc("train", "fine-tune-large", "-o", "mine", *options, "--device=cpu").stderr
    assert accuracy("-m", "mine/model") > 0.85
    assert "development score before training 40.0" in report
    assert Model("mine/model").network("escher").base


def test_a_student_learns_from_cached_states_and_has_an_early_exit(encoders, monkeypatch):
    home = 'inventory = "senses.tsv"'
    text = f'{{ path = "task", {home}, source = "unlabelled" }}'
    corpora = f'[{text}, {{ source = "definitions", {home} }}]'
    student = tiny.stage(
        "student", "distil", encoders("bert"), teacher="{ teacher = 1.0 }", corpora=corpora,
        epochs=10, batch_tokens=100, encoding='{ exit_layer = 1, glosses = "headed" }',
        export="false",
    )  # fmt: skip
    write("r.toml", student)
    with monkeypatch.context() as patch:
        patch.setattr(Session, "__call__", None)  # The teacher's states are all in the cache.
        esc("train", "r.toml", "-o", "run", "--device", "cpu")
    shutil.rmtree("run/model")
    esc("train", "r.toml", "-o", "run", "--set", "export=true", "--device", "cpu")
    assert accuracy("-m", "run/model") > 0.95
    assert Model("run/model").settings.known.exit
    Path("run/model/shortlist.cpu.onnx").unlink()  # Senses with vectors need no upper layer.
    assert accuracy("-m", "run/model") > 0.95


def test_int8_products_and_their_gradients_are_close_to_float():
    torch.manual_seed(0)
    layer, inputs = FrozenLinear(torch.nn.Linear(64, 32), 0), torch.randn(3, 8, 64).requires_grad_()
    results = []
    for _ in range(2):
        outputs = layer(inputs)
        results.append((outputs, *torch.autograd.grad(outputs.sin().sum(), inputs)))
        layer.quantise(torch.rand(64).numpy() + 0.5)
    for exact, rounded in zip(*results, strict=True):
        assert 0 < (exact - rounded).norm() < 0.03 * exact.norm()

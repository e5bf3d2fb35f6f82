"""The real CUDA provider on stand-in libraries, whose kernels do nothing but say that they ran."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import tiny
from esc_cli.export import folder
from helpers import CORPUS, DATA, ESC

from esc_cli.engine import session
from esc_cli.engine.settings import EscherEncoding

STAND_IN = DATA.parent / "cuda-stand-in"

pytestmark = [
    pytest.mark.real_data,
    pytest.mark.skipif(
        not shutil.which("nvcc")
        or "CUDAExecutionProvider" not in session.onnxruntime.get_available_providers(),
        reason="the stand-in needs nvcc and onnxruntime-gpu",
    ),
]


@pytest.fixture(scope="module")
def on_gpu(tmp_path_factory):
    """Runs a command with these MOCK_ variables."""
    libraries = tmp_path_factory.mktemp("cuda")
    subprocess.run([sys.executable, STAND_IN / "build.py", libraries], check=True)

    def run(*command, without=None, **variables):
        path = libraries
        if without:
            path = shutil.copytree(libraries, tmp_path_factory.mktemp("less") / "cuda")
            (path / without).unlink()
        mock = {f"MOCK_{name.upper()}": str(value) for name, value in variables.items()}
        environment = os.environ | {"LD_LIBRARY_PATH": str(path)} | mock
        return subprocess.run(
            list(map(str, command)), env=environment, capture_output=True, text=True
        )

    return run


def annotate(source, *options):
    return *ESC, "annotate", source, "-f", "key", "--threads=1", *options


def assert_fused(done):
    assert done.returncode == 0, done.stderr[-500:]
    assert "attention_kernel" in done.stderr
    assert not re.search("PLAN BUILD|Softmax|BADLAUNCH", done.stderr)


def test_all_builds_no_plan_and_copies_little_back(on_gpu):
    done = on_gpu(*annotate(DATA / "eval/ALL.data.xml", "--device=cuda"), log=1, sm=90)
    assert_fused(done)
    assert len(done.stdout.splitlines()) == 7253
    assert 0 < sum(map(int, re.findall(r"kind 2 bytes (\d+)", done.stderr))) <= 20e6


@pytest.mark.parametrize(("sm", "mode"), [(75, "full"), (80, "fast"), (120, "full")])
def test_attention_is_fused_on_each_architecture(on_gpu, sm, mode):
    assert_fused(on_gpu(*annotate(CORPUS, "--device=cuda", "--mode", mode), log=1, sm=sm))


@pytest.mark.hub
def test_large_is_fused(on_gpu):
    assert_fused(on_gpu(*annotate(CORPUS, "--device=cuda", "-m", "large", "--mode=full"), log=1))


_ONLY_CUDA = """
import sys
from esc_cli.engine.batching import Tokens, pad
from esc_cli.engine.model import Model
from esc_cli.engine.session import Session

class Strict(Session):
    def options(self):
        options = super().options()
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        return options

import onnxruntime
start = onnxruntime.InferenceSession
onnxruntime.InferenceSession = lambda *given, **more: start(*given[:2], given[2][:1], **more)
model = Model(*sys.argv[1:])
for kind, network in model.settings.networks.items():
    for name in network.encoding.graphs():
        Strict(model.graph(kind, name, "cuda"), 0)(pad([Tokens([5] * 9, [(1, 3)])], 16))
"""


def test_no_node_of_the_shipped_graphs_or_bart_runs_on_the_cpu(on_gpu, encoders, here):
    with folder.new_model_folder(here / "bart") as draft:
        bart = tiny.checkpoint(encoders("bart"), EscherEncoding())
        folder.write_model([bart], draft, folder.ExportOptions("int8", 2), print)
    for model in ([], [here / "bart"]):
        assert_fused(on_gpu(sys.executable, "-c", _ONLY_CUDA, *model, log=1))


@pytest.mark.parametrize(
    ("variables", "cure"),
    [
        ({"driver": 12080}, 'pip install ".[cuda12]"'),
        ({"driver": 11080}, "version 580 or later"),
        ({"sm": 70}, 'pip install ".[cuda12]"'),
        ({"mb": 1}, "too little free memory; free some"),
        ({"without": "libcublas.so.13"}, 'pip install ".[cuda]"'),
    ],
)
def test_a_gpu_that_cannot_be_used_has_a_cure_and_auto_takes_the_cpu(on_gpu, variables, cure):
    facts = json.loads(on_gpu(*ESC, "info", "--json", **variables).stdout)
    assert cure in facts["cuda"]
    done = on_gpu(*annotate(CORPUS), **variables)
    assert f"not CUDA: {facts['cuda'].partition(': ')[2].partition(';')[0]}" in done.stderr
    assert len(done.stdout.splitlines()) == 9

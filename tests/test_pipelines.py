import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import CORPUS, ESC, ROOT, esc, failure, piped, write

pytestmark = pytest.mark.usefixtures("here")


def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*ESC, "annotate", *map(str, arguments)], text=True, **pipes)


@pytest.mark.parametrize(
    "text",
    [
        "A river.\n",
        '{"text": "A river."}\n',
        "1\trivers\triver\tNOUN\t_\t_\t_\t_\t_\t_\n\n",
        '<corpus><sentence><instance id="a" lemma="river" pos="n">river</instance></sentence>\n',
    ],
    ids=["text", "jsonl", "conllu", "xml"],
)
def test_a_slow_producer_is_answered_before_it_ends(text):
    with start("-f", "key") as child:
        child.stdin.write(text)
        child.stdin.flush()
        assert child.stdout.readline().endswith(" river%1:17:00::\n")
        child.kill()


def test_stdin_is_read_as_a_file_is():
    assert piped("annotate", stdin=CORPUS.read_text()) == esc("annotate", CORPUS).stdout


def test_a_closed_pipe_stops_quietly():
    with start(write("in.txt", "The river bank. " * 500_000), "-f", "jsonl") as child:
        assert json.loads(child.stdout.readline())["id"] == "d000.s000"
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == ("", 0)


def test_a_closed_pipe_that_costs_a_key_file_is_an_error():
    with start(write("in.txt", "The river. " * 500_000), "--keys", "out.key") as child:
        child.stdout.close()
        assert "out.key was not written" in child.stderr.read()
        assert child.wait() == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_half_file(here, number):
    with start("-o", "out.xml") as child:
        child.stdin.write("A river.\n")
        child.stdin.flush()
        while not list(here.iterdir()):
            assert child.poll() is None
            time.sleep(0.05)
        time.sleep(0.1)
        child.send_signal(number)
        assert "Traceback" not in child.stderr.read()
        assert child.wait() != 0
    assert not list(here.iterdir())


def test_an_input_is_never_overwritten():
    path = write("in.xml", CORPUS.read_bytes())
    os.symlink("in.xml", "link.key")
    for options in (["-o", path], ["-o", "link.key"], ["--keys", "./in.xml"], ["-o", "."]):
        assert "is also an input" in failure("annotate", path, *options)
    assert "same place" in failure("annotate", path, "-o", "a", "--keys", "a")
    with path.open() as redirected:
        assert (
            subprocess.run([*ESC, "annotate", "-o", path], stdin=redirected, check=False).returncode
            == 1
        )
    assert path.read_bytes() == CORPUS.read_bytes()


def test_a_missing_file_or_folder_is_named():
    assert "absent.xml: No such file" in failure("annotate", "absent.xml")
    assert "nowhere/out.xml: No such file" in failure("annotate", CORPUS, "-o", "nowhere/out.xml")


@pytest.mark.parametrize(
    "options", [["--device", "gpu"], ["--pos", "thing"], ["--shard", "0/2"], ["--shard", "1/2"]]
)
def test_bad_usage_exits_with_2(options):
    assert "Usage" in esc("annotate", CORPUS, *options, code=2).stderr


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from esc_cli.cli import cli; cli(['--help'], standalone_mode=False);"
        "print({'numpy', 'lxml', 'onnxruntime', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


def test_shell_completion():
    words = {
        "_ESC_COMPLETE": "bash_complete",
        "COMP_WORDS": "esc annotate --mode f",
        "COMP_CWORD": "3",
    }
    output = subprocess.check_output(ESC, env=os.environ | words, text=True)
    assert output.split() == ["plain,fast", "plain,full"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["bash", "examples/pipelines.sh"], "9 of 9"),
        ([sys.executable, "examples/api.py"], "river river%1:17:00:: "),
    ],
    ids=["shell", "python"],
)
def test_the_examples_run(command, expected):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert expected in subprocess.check_output(
        command, cwd=ROOT, env=os.environ | {"PATH": path}, text=True
    )

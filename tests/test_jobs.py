import gzip
import json
import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import CORPUS, ESC, corpus, esc, failure, write

pytestmark = pytest.mark.usefixtures("here")

FAST = ["--mode", "fast", "--device", "cpu", "--threads", "1"]


def outputs(folder):
    files = (
        path for path in Path(folder).rglob("*") if path.is_file() and ".esc" not in path.parts
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def fill(sentences=0):
    write("in/a.xml", CORPUS.read_bytes())
    write("in/a.gold.key.txt", "passed over")
    write("in/deep/b.txt.gz", gzip.compress(b"The river bank. " * (1 + sentences)))
    write(
        "in/c.xml",
        corpus(*(f"line/line/NOUN {n} is by the river/river/NOUN" for n in range(1 + sentences))),
    )


def test_a_folder_is_mirrored_and_done_only_once():
    fill()
    assert "3 written, 0 done before" in esc("annotate", "in", "-o", "out", "-f", "jsonl").stderr
    found = outputs("out")
    assert found.keys() == {"esc-manifest.json", "a.jsonl", "c.jsonl", "deep/b.jsonl.gz"}
    assert found["a.jsonl"] == esc("annotate", CORPUS, "-f", "jsonl").stdout_bytes
    assert json.loads(gzip.decompress(found["deep/b.jsonl.gz"]))["text"] == "The river bank."
    write("in/c.xml", corpus("a lake/lake/NOUN"))
    assert "1 written, 2 done before" in esc("annotate", "in", "-o", "out", "-f", "jsonl").stderr
    assert b"lake" in outputs("out")["c.jsonl"]


def test_other_settings_are_refused_but_other_threads_are_not():
    esc("annotate", CORPUS, "-o", "out/", *FAST)
    assert "begun with mode fast, not balanced" in failure(
        "annotate", CORPUS, "-o", "out/", "--device=cpu"
    )
    assert "1 done before" in esc("annotate", CORPUS, "-o", "out/", *FAST, "--threads=2").stderr


def test_a_bad_file_fails_the_run_but_not_the_others():
    fill()
    write("in/b.xml", "<corpus>\n<sentence>")
    write("out/c.xml", "not ours")
    errors = esc("annotate", "in", "-o", "out", code=1).stderr
    assert "b.xml:2: bad XML" in errors
    assert "2 of 4 files failed" in errors
    assert outputs("out").keys() == {"esc-manifest.json", "a.xml", "c.xml", "deep/b.xml.gz"}
    assert outputs("out")["c.xml"] == b"not ours"


def test_two_inputs_may_not_share_an_output():
    assert "would both be written" in failure(
        "annotate", write("a.txt", ""), write("x/a.xml", ""), "-o", "out/"
    )


def test_shards_add_up_to_the_whole():
    fill()
    esc("annotate", "in", "-o", "whole", *FAST)
    for shard, files in (("2/2", 2), ("1/2", 4)):
        esc("annotate", "in", "-o", "parts", "--shard", shard, *FAST)
        assert len(outputs("parts")) == files
    assert outputs("parts") == outputs("whole")


def written(folder):
    """How many bytes the job has recorded as safe."""
    return sum(
        json.loads(path.read_text())["size"] for path in Path(folder, ".esc").glob("[!.]*.json")
    )


def wait_for_progress(child, folder, beyond):
    while child.poll() is None and written(folder) <= beyond:
        time.sleep(0.01)


def test_kills_and_a_full_disk_change_no_byte():
    fill(sentences=400)
    esc("annotate", "in", "-o", "whole", *FAST)
    command, rng = [*ESC, "annotate", "in", "-o", "broken", *FAST], random.Random(0)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    full = subprocess.run(
        command, preexec_fn=small_disk, capture_output=True, text=True, check=False
    )
    assert (full.returncode, full.stderr) == (1, "Error: File too large\n")
    for _ in range(3):
        before = written("broken")
        with subprocess.Popen(command) as child:
            wait_for_progress(child, "broken", before)
            time.sleep(rng.random() / 10)
            child.kill()
    tagged = esc(*command[3:]).stderr.split()[0]
    assert int(tagged.replace(",", "")) < 1600
    assert outputs("broken") == outputs("whole")


_RAY_HEAD = """
import ray, sys
context = ray.init("local", num_cpus=1, include_dashboard=False, object_store_memory=100 << 20)
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def ray_head(here):
    """A Ray instance on loopback, and the environment in which to join it."""
    # Without this file in its home, Ray asks the clouds' metadata services where it is running.
    write("home/ray_bootstrap_config.yaml", "{}")
    environment = os.environ | {
        "HOME": str(here / "home"),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps it on loopback.
        "RAY_worker_niceness": "0",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _RAY_HEAD], env=environment, **pipes) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield head, environment | {"RAY_ADDRESS": address}


def test_ray_survives_a_killed_worker(ray_head):
    head, environment = ray_head
    fill(sentences=400)
    esc("annotate", "in", "-o", "whole", *FAST)
    command = [*ESC, "annotate", "in", "-o", "ray", "--ray", "1", *FAST]
    with subprocess.Popen(command, env=environment) as child:
        wait_for_progress(child, "ray", 10_000)
        working = [
            process
            for process in psutil.Process(head.pid).children(recursive=True)
            if any(
                file.path.endswith(".lock") and ".esc" in file.path for file in process.open_files()
            )
        ]
        assert len(working) == 1
        working[0].send_signal(signal.SIGKILL)
        assert child.wait() == 0
    assert outputs("ray") == outputs("whole")

import gzip
import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from helpers import CORPUS, ESC, corpus, esc, failure, write

from esc_cli.formats.reading import Input
from esc_cli.jobs.journal import Journal
from esc_cli.jobs.plan import Work, divided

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
    alone = esc("annotate", "in/a.xml", "-f", "jsonl").stdout_bytes
    assert found["a.jsonl"] == alone.replace(b"in/a.xml", b"a.xml")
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


@pytest.mark.parametrize("format", ["xml", "html"])
def test_shards_divide_one_file_in_any_order(format):
    write("in.txt", "".join(f"Boat {n} lay by the {'very ' * 30}old bank.\n" for n in range(150)))
    command = ["annotate", "in.txt", "-f", format, "--lemma", "bank", *FAST, "-o"]
    esc(*command, "whole/")
    lines = [esc(*command, "parts/", "--shard", f"{n}/3").stderr for n in (3, 1, 1, 2, 3)]
    counts = [int(line.split()[0]) for line in lines]
    assert (sum(counts), counts[2], counts[4]) == (150, 0, 0)
    assert max(counts) < 75
    assert all("0 written, 0 done before, 1 left to other shards" in line for line in lines[:3])
    assert "1 written" in lines[3]
    assert "1 done before" in lines[4]
    assert outputs("parts") == outputs("whole")
    assert not list(Path("parts/.esc").glob("*/*"))


def test_only_a_file_that_is_too_much_for_one_shard_is_divided():
    def shares(sizes, shards):
        files = [write(f"{n}.txt", "a" * size) for n, size in enumerate(sizes)]
        works = divided([Work(Input(str(path)), path.name) for path in files], shards)
        return [work.shares for work in works if not work.share]

    assert shares([50_000] * 4, 4) == [1, 1, 1, 1]
    assert shares([300_000, 50_000, 50_000], 4) == [3, 1, 1]
    assert shares([100, 0], 4) == [1, 1]


@pytest.mark.parametrize("damage", [b"", b"\0" * 40, b"\xff" * 40])
def test_a_journal_goes_on_after_its_last_sound_record(here, damage):
    first = Journal(here / "j")
    for answers in (b"one", b"two", b"three"):
        first.append(answers)
    write("j.part", Path("j.part").read_bytes()[:-2] + damage)
    second = Journal(here / "j")
    assert list(second.read()) == [b"one", b"two"]
    second.append(b"four")
    assert list(Journal(here / "j").read()) == [b"one", b"two", b"four"]


def written(folder):
    """How many bytes the job has recorded as safe."""
    total = 0
    for path in Path(folder, ".esc").glob("*/*.part"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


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
    assert full.returncode == 1
    assert re.match(r"Error: broken/.*: File too large\n", full.stderr)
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
context = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100 << 20)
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


def test_ray_divides_a_file_and_survives_a_killed_worker(ray_head):
    head, environment = ray_head
    fill()
    write("in/d.txt", "The line is by the river. " * 1500)
    esc("annotate", "in", "-o", "whole", *FAST)
    command = [*ESC, "annotate", "in", "-o", "ray", "--ray", "2", *FAST]
    with subprocess.Popen(command, env=environment) as child:
        wait_for_progress(child, "ray", 5_000)
        working = [
            process
            for process in psutil.Process(head.pid).children(recursive=True)
            if any(
                file.path.endswith(".lock") and ".esc" in file.path for file in process.open_files()
            )
        ]
        working[0].send_signal(signal.SIGKILL)
        assert child.wait() == 0
    assert outputs("ray") == outputs("whole")
    assert len(list(Path("ray/.esc").glob("*.?-2.lock"))) == 2

import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from helpers import ESC, EXAMPLES, corpus, esc, write

from esc_cli.document import Sentence, Target
from esc_cli.errors import InputError
from esc_cli.formats import output_formats
from esc_cli.formats.base import render
from esc_cli.jobs.spec import Spec
from esc_cli.machine import cores, memory
from esc_cli.pipeline import pool as pools
from esc_cli.pipeline import transfer
from esc_cli.pipeline.pool import Pool, Window

pytestmark = pytest.mark.usefixtures("here")

FAST = ["--mode", "fast", "--device", "cpu"]
TEXT = "".join(f"The {n} mice looked up from the river banks, far away.\n\n" for n in range(110))


def with_workers(*arguments):
    alone, pooled = (esc("annotate", *arguments, *FAST, "--threads", n) for n in (1, 3))
    assert "workers" not in alone.stderr
    assert pooled.stdout_bytes == alone.stdout_bytes
    assert pooled.stderr.split(";")[0] == alone.stderr.split(";")[0]
    return pooled


@pytest.mark.parametrize("format", output_formats())
def test_any_number_of_workers_gives_the_same_bytes(format):
    given = corpus(*["by the river/river/NOUN bank/bank/NOUN"] * 40)
    given = given.replace('id="t70"', 'id="t70" sense="mine" note="kept"')
    files = write("a.txt", TEXT), write("b.xml", given)
    assert "workers" in with_workers(*files, "-f", format, "--top-k", 2).stderr


def test_workers_read_a_dictionary_and_filters_as_one_process_does():
    options = [
        "--add-senses",
        EXAMPLES / "dictionary.tsv",
        "--pos",
        "noun",
        "--min-confidence",
        0.6,
    ]
    assert "bank." in with_workers(write("a.txt", TEXT), *options, "--top-k", 30).stdout


def test_small_files_of_a_job_are_shared_out():
    for number in range(12):
        write(f"in/{number}.txt", f"The {number} banks." * number)
    for threads in (1, 3):
        esc("annotate", "in", "-o", f"out{threads}/", *FAST, "--threads", threads)
    for number in range(12):
        assert Path(f"out1/{number}.xml").read_bytes() == Path(f"out3/{number}.xml").read_bytes()


def test_one_sentence_starts_no_worker():
    with Spec(mode="fast", device="cpu", threads=8).pool() as pool:
        assert senses(pool.answer(rivers(1))) == ["river%1:17:00::"]
        assert pool.started == 0


def rivers(count):
    for number in range(count):
        yield Window([Sentence(str(number), ["river"], [Target(str(number), "river", "n", 0, 1)])])


def senses(windows):
    return [window.items[0].targets[0].sense for window in windows]


@pytest.fixture(scope="module")
def single():
    return Spec(mode="fast", device="cpu", threads=1).annotator()


def test_the_order_holds_when_an_early_window_is_slow(single, monkeypatch):
    def answer(window, usual=single.answer):
        time.sleep(0.2 * (window[0].id == "1"))
        return usual(window)

    monkeypatch.setattr(single, "answer", answer)
    with Pool(single, 3) as pool:
        done = list(pool.answer(rivers(40)))
    assert [window.items[0].id for window in done] == list(map(str, range(40)))
    assert senses(done) == ["river%1:17:00::"] * 40


def test_a_killed_workers_window_is_answered_all_the_same(single, monkeypatch):
    def answer(window, usual=single.answer, parent=os.getpid()):  # noqa: B008
        if os.getpid() != parent and window[0].id in "35":
            os.kill(os.getpid(), signal.SIGKILL)
        return usual(window)

    monkeypatch.setattr(single, "answer", answer)
    with Pool(single, 2) as pool:
        assert senses(pool.answer(rivers(9))) == ["river%1:17:00::"] * 9


def test_errors_come_in_their_place(single, monkeypatch):
    def answer(window, usual=single.answer):
        if window[0].id == "2":
            raise InputError("in", 2, "no")
        return usual(window)

    def cut_off():
        yield from rivers(5)
        raise InputError("in", 6, "cut off")

    monkeypatch.setattr(single, "answer", answer)
    errors = []
    with Pool(single, 2) as pool, pytest.raises(InputError, match="cut off"):
        for window in pool.answer(cut_off()):
            errors.append(window.error and window.error.line)
    assert errors == [None, None, 2, None, None]


@pytest.mark.parametrize("model", [None, "absent"])
def test_workers_that_load_their_own_model_join_in_or_drop_out(single, monkeypatch, model):
    monkeypatch.setattr(pools, "_LOADING_SECONDS", 0)
    load = Spec(model=model, mode="fast", device="cpu", threads=1).annotator
    with Pool(single, 2, load) as pool:
        for window in pool.answer(rivers(10_000)):
            assert senses([window]) == ["river%1:17:00::"]
            if window.answers or not pool._size:
                break
            time.sleep(0.02)
        assert (pool.started, bool(window.answers)) == (2, model is None)


def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*ESC, "annotate", *FAST, "--threads", "2", *map(str, arguments)]
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes)


def test_a_pause_gets_all_answers_from_the_workers():
    with start("-f", "key", "--lemma", "river,lake") as child:
        child.stdin.write(TEXT + "A lake.\n")
        child.stdin.flush()
        assert [child.stdout.readline().split()[1][:4] for _ in range(111)] == ["rive"] * 110 + [
            "lake"
        ]
        assert psutil.Process(child.pid).children()


@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGHUP", "SIGKILL"])
def test_no_worker_outlives_the_command(here, ending):
    with start(write("in.txt", TEXT * 500), "-o", "out.xml") as child:
        while len(workers := psutil.Process(child.pid).children()) < 2:
            assert child.poll() is None
            time.sleep(0.02)
        if ending == "Ctrl-C":
            os.killpg(child.pid, signal.SIGINT)
        else:
            child.send_signal(getattr(signal, ending))
        # The pipe ends only when the workers, which share it, have gone too.
        assert child.stderr.read().strip() in ("", "Aborted!")
        assert child.wait() != 0
    if ending != "SIGKILL":
        assert not any(worker.is_running() for worker in workers)
        assert [path.name for path in here.iterdir()] == ["in.txt"]


V1 = "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n"


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "200000 100000"}, 2),
        ("0::/\n", {"cpu.max": "50000 100000"}, 1),
        ("0::/\n", {"cpu.max": "max 100000"}, 64),
        ("0::/pod/a\n", {"pod/cpu.max": "250000 100000", "pod/a/cpu.max": "max 100000"}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        (V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_quota_limits_the_cores(here, monkeypatch, groups, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    write("proc/self/cgroup", groups)
    for name, text in files.items():
        write(f"sys/fs/cgroup/{name}", text + "\n")
    assert cores(here) == expected


def test_a_containers_memory_is_seen(here):
    write("proc/self/cgroup", "0::/\n")
    write("sys/fs/cgroup/memory.max", "900000000\n")
    assert memory(here) == 900_000_000


INPUTS = {
    "own.jsonl": '{"text": "A bank. A river.", "n": NaN, "targets": [{"id": 7, "start": 2, '
    '"end": 6, "sense": "bank.n.01", "gloss": "my note", "confidence": 1}]}',
    "other.jsonl": '{"text": "A bank.", "targets": [{"start": 2, "end": 6, "sense": "b1", '
    '"gloss": "of another inventory", "confidence": 0.5}]}',
    "a.conllu": "1\thot\thot\tADJ\t_\t_\t_\t_\t_\t_\n"
    "2\tdogs\tdog\tNOUN\t_\t_\t_\t_\t_\tSense=dog%1:05:00::\n\n",
    "a.tei.xml": '<TEI xmlns="http://www.tei-c.org/ns/1.0">'
    "<text><p>A <hi>river</hi> bank.</p></text></TEI>",
    "a.vrt": '<text id="a">\n<s>\nriver\tNN\triver\nbanks\tNNS\tbank\n</s>\n</text>\n',
    "a.csv": "text,year\nThe river banks.,1999\n",
}


@pytest.mark.parametrize("name", INPUTS)
def test_answers_from_another_process_are_written_as_ones_own(single, name):
    def written(format, elsewhere):
        spec = Spec(format)
        window = list(spec.reader().read([str(write(name, INPUTS[name]))]))
        if elsewhere:
            answers = transfer.answer(single, transfer.unpack(transfer.pack(window)))
            transfer.apply(answers, window)
        else:
            single.answer(window)
        return render(spec.writer(), window)

    for format in output_formats():
        assert written(format, True) == written(format, False)

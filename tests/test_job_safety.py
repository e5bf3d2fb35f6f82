"""A folder job replaces only what it can show that it wrote, and passes over nothing in silence."""

import hashlib
import json
import os
from pathlib import Path

import pytest
from helpers import corpus, esc, failure, write

pytestmark = pytest.mark.usefixtures("here")

FAST = ["--mode", "fast", "--device", "cpu", "--threads", "1"]


def job(*arguments, code=0):
    return esc("annotate", "-f", "jsonl", *FAST, *arguments, "-o", "out/", code=code).stderr


def sentences(name):
    return [json.loads(line) for line in Path("out", name).read_text().splitlines()]


def test_another_input_of_the_same_name_does_not_replace_an_output():
    job(write("in/a.txt", "A river.").parent)
    errors = job(write("in2/a.txt", "A lake.").parent, code=1)
    assert "out/a.jsonl was written from another input" in errors
    assert sentences("a.jsonl")[0]["text"] == "A river."
    Path("out/a.jsonl").unlink()
    job("in2")
    assert sentences("a.jsonl")[0]["text"] == "A lake."


def test_an_edited_output_is_kept_whether_or_not_its_input_changes():
    job(write("in/a.txt", "A river."))
    edited = write("out/a.jsonl", "corrected")
    assert "1 done before" in job("in/a.txt")
    assert "has been changed since" in job(write("in/a.txt", "A lake."), code=1)
    assert edited.read_text() == "corrected"


def test_a_job_that_was_moved_with_its_inputs_goes_on(here, monkeypatch):
    write("old/in/a.txt", "A river.")
    monkeypatch.chdir("old")
    job("in")
    monkeypatch.chdir((here / "old").rename(here / "new"))
    write("in/a.txt", "A lake.")
    assert "1 written" in job("in")


def test_a_users_file_where_a_failed_one_belongs_is_kept():
    job(write("a.xml", "<corpus><sentence>"), code=1)
    own = write("out/a.jsonl", "mine")
    assert "was not written by this job" in job(write("a.xml", corpus("a/river/NOUN")), code=1)
    assert own.read_text() == "mine"


def test_an_output_survives_an_input_that_has_gone_bad():
    job(write("a.xml", corpus("river/river/NOUN")))
    job(write("a.xml", "<corpus><sentence>"), code=1)
    assert sentences("a.jsonl")[0]["text"] == "river"
    assert "1 written" in job(write("a.xml", corpus("lake/lake/NOUN")))
    assert not list(Path("out/.esc").glob("*.draft"))


def test_a_job_of_version_0_1_0_is_never_overwritten():
    output = write("out/a.jsonl", "as it was")
    manifest = write("out/esc-manifest.json", '{"format": "jsonl", "esc": "0.1.0"}')
    mark = {"source": hashlib.sha256(b"A river.").hexdigest(), "items": 1, "size": 9, "done": True}
    write(f"out/.esc/{hashlib.sha256(b'a.jsonl').hexdigest()[:24]}.json", json.dumps(mark))
    for text in ("A river.", "A lake."):
        assert "another version of esc" in job(write("a.txt", text), code=1)
    manifest.unlink()
    assert "was not written by this job" in job("a.txt", code=1)
    assert output.read_text() == "as it was"


def test_a_pipe_is_refused_as_it_cannot_be_read_twice():
    reading, writing = os.pipe()
    os.write(writing, b"A river.")
    os.close(writing)
    assert "cannot read a pipe twice" in job(f"/dev/fd/{reading}", code=1)
    assert "river%" in esc("annotate", f"/dev/fd/{reading}", *FAST).stdout
    os.close(reading)


def test_links_are_followed_or_reported():
    write("in/real/a.txt", "A river.")
    write("elsewhere/b.txt", "A lake.")
    write("in/notes.docx", "")
    links = {"linked": "../elsewhere", "again": "real", "real/up": "..", "gone": "x", "c.txt": "x"}
    for name, target in links.items():
        os.symlink(target, f"in/{name}")
    errors = job("in", code=1)
    assert {path.as_posix() for path in Path("out").rglob("*.jsonl")} == {
        "out/real/a.jsonl",
        "out/linked/b.jsonl",
    }
    assert "in/gone: No such file" in errors
    assert "in/c.txt: No such file" in errors
    assert "passing over in/notes.docx" in errors


def test_ids_are_unique_in_a_job_and_stay_when_files_are_added():
    for name in ("b", "news/b", "my b", "my_b"):
        write(f"in/{name}.txt", "A river.")
    job("in")
    write("in/a.txt", "A river.")
    job("in")
    merged = esc("annotate", "out", "-f", "key", *FAST).stdout.split()[::2]
    assert merged == [f"{name}.s000.t001" for name in ("a", "b", "my_b", "my_b_", "news.b")]


def test_a_file_that_fails_in_writing_does_not_stop_the_others():
    write("in/a.xml", corpus("river/river/NOUN").replace('"t0"', '"t 0"'))
    write(f"in/{'b' * 251}.txt", "A river.")
    write("in/c.txt", "A river.")
    errors = job("in", "-f", "key", code=1)
    assert "in/a.xml: a key file cannot hold" in errors
    assert "File name too long" in errors
    assert "2 of 3 files failed" in errors
    assert "river%" in Path("out/c.key.txt").read_text()


def test_a_job_goes_on_with_the_encoding_that_its_error_advised():
    write("in/a.txt", "A café.")
    write("in/b.txt", "A café.".encode("cp1252"))
    assert "--encoding cp1252" in job("in", code=1)
    assert "1 written, 1 done before" in job("in", "--encoding", "cp1252")
    assert "2 done before" in job("in")
    assert sentences("a.jsonl")[0]["text"] == sentences("b.jsonl")[0]["text"] == "A café."


def test_a_file_that_was_read_in_another_way_is_done_again():
    job(write("a.txt", "A café\nA river"), "--encoding", "latin-1")
    assert "1 written" in job("a.txt")
    assert "1 written" in job("a.txt", "--input-format", "lines")
    assert [one["text"] for one in sentences("a.jsonl")] == ["A café", "A river"]


def test_a_dictionary_is_no_output():
    words = write("out/a.tsv", "lemma\tpos\tid\tgloss\nriver\tn\t1\ta stream\n")
    options = ["--add-senses", words, "-f", "tsv", "-o", "out/"]
    assert "is also an input" in failure("annotate", write("a.txt", "A river."), *options)

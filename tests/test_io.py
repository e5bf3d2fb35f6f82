"""Sources, outputs and errors at the edges: devices, odd names, and files that are no text."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import zipfile
from pathlib import Path

import pytest
from helpers import ESC, corpus, esc, failure, keys, write
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from esc_cli import limits
from esc_cli.errors import InputError
from esc_cli.io.source import Source
from esc_cli.io.xml_events import events

pytestmark = pytest.mark.usefixtures("here")

FAST = ["--mode", "fast", "--device", "cpu"]
RIVER = corpus("river/river/NOUN")
KEY = "t0 river%1:17:00::\n"


def shell(arguments):
    """Run `esc` with a shell's redirections."""
    command = ["bash", "-c", f'"$@" {arguments}', "bash", *ESC]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_streams_that_are_named_as_outputs_are_appended_to():
    write("in.xml", RIVER)
    out, err = write("out", "before\n"), write("err", "before\n")
    shell("annotate in.xml --mode fast -q -f key -o /dev/stdout --keys /dev/stderr >>out 2>>err")
    assert out.read_text() == err.read_text() == "before\n" + KEY


def test_a_link_to_an_open_stream_and_a_named_pipe_are_written_to():
    write("in.xml", RIVER)
    os.mkfifo("pipe")
    reading = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    with write("log", "before\n").open("a") as log:
        os.symlink(f"/dev/fd/{log.fileno()}", "link")
        esc("annotate", "in.xml", *FAST, "-f", "key", "-o", "link", "--keys", "pipe")
        assert "same place" in failure("annotate", "in.xml", "-o", "log", "--keys", "link")
        assert "is also an input" in failure("annotate", "log", "-o", "link")
    assert Path("log").read_text() == "before\n" + KEY
    assert os.read(reading, 100).decode() == KEY
    os.close(reading)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score keys - <&-", "<stdin>: it is closed"),
        ("score keys keys >&-", "stdout: Bad file descriptor"),
        ("score keys keys >/dev/full", "stdout: No space left on device"),
        ("--help >/dev/full", "stdout: No space left on device"),
        ("senses $'caf\\xe9'", "this is not valid Unicode text: caf\\udce9"),
    ],
)
def test_a_broken_stream_or_argument_is_one_line(arguments, message):
    write("keys", KEY)
    done = shell(arguments)
    assert (done.returncode, done.stderr) == (1, f"Error: {message}\n")


def test_an_output_that_cannot_be_written_is_named():
    os.symlink("loop", "loop")
    command = ["annotate", write("in.xml", RIVER), *FAST, "-o"]
    assert "loop: Too many levels of symbolic links" in failure(*command, "loop")
    assert "loop/.esc: Too many" in failure(*command, "loop/")
    assert "/dev/full: No space left" in failure(*command, "/dev/full", "--keys", "new.key")
    assert sorted(os.listdir()) == ["in.xml", "loop"]


@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9"), "a" * 249], ids=["latin-1", "long"])
def test_any_name_that_the_system_allows_will_do(name):
    path = write(f"in/{name}.txt", "A river.")
    esc("annotate", path, *FAST, "-o", f"{name}.jsonl")
    esc("annotate", "in", *FAST, "-o", "out/", "-f", "jsonl")
    assert all("river%" in Path(place, f"{name}.jsonl").read_text() for place in (".", "out"))


@pytest.mark.parametrize("name", ["idna", "punycode", "unicode_escape", "rot13", "none"])
def test_a_codec_that_is_not_for_files_is_refused(name):
    assert "no encoding of text files" in esc("annotate", "--encoding", name, code=2).stderr


def test_escape_sequences_in_errors_are_shown_as_text():
    gold, answers = write("gold", "a k\n"), write("\x1b[2J\n", "b k\n\x1b]0;x\x07")
    assert failure("score", gold, answers).startswith("Error: \\x1b[2J\\n:2: ")
    write("in/\x1b[2J.xml", "<")
    errors = esc("annotate", "in", "-o", "out/", *FAST, code=1).stderr
    assert "Error: in/\\x1b[2J.xml:1: bad XML" in errors


def test_utf_16_without_a_byte_order_mark_is_told_its_name():
    path = write("keys", KEY.encode("utf-16-le"))
    assert "give --encoding utf-16-le" in failure("score", path, path)
    assert "100.0" in esc("score", path, path, "--encoding", "utf-16-le").stdout


def docx():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<document/>")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n", "a PDF"),
        (docx(), "DOCX"),
        (gzip.compress(b"A river."), "packed with gzip"),
        (lzma.compress(b"A river."), "packed with xz"),
    ],
    ids=["pdf", "docx", "gzip", "xz"],
)
def test_a_file_that_is_no_text_is_named_for_what_it_is(content, cause):
    path = write("file", content)
    for command in (["annotate", *FAST], ["score", path], ["senses", "a", "--inventory"]):
        problem = failure(*command, path)
        assert cause in problem
        assert "UTF-8" not in problem


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("xz", lzma), ("bz2", bz2)])
def test_packed_files_in_and_out(suffix, packer):
    path = write(f"in.xml.{suffix}", packer.compress(RIVER.encode()))
    esc("annotate", path, *FAST, "-f", "key", "-o", f"out.{suffix}")
    assert packer.decompress(Path(f"out.{suffix}").read_bytes()).decode() == KEY
    assert f"cut.{suffix}: " in failure("stats", write(f"cut.{suffix}", path.read_bytes()[:-9]))


def with_doctype(text, system="corpus.dtd"):
    return text.replace("<corpus", f'<!DOCTYPE corpus SYSTEM "{system}"><corpus')


@pytest.mark.parametrize("system", ["corpus.dtd", "http://127.0.0.1:9/corpus.dtd"])
def test_no_dtd_is_opened(system):
    write("corpus.dtd", "<!this would be an error")
    assert keys(write("in.xml", with_doctype(RIVER, system)), *FAST) == {"t0": "river%1:17:00::"}


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("<sentence", "<title>Caf&eacute; days</title><sentence", 4), ('"river"', '"caf&eacute;"', 5)],
)
def test_an_entity_of_a_dtd_is_refused_and_never_dropped(old, new, line):
    write("corpus.dtd", '<!ENTITY eacute "&#233;">')
    path = write("in.xml", with_doctype(RIVER).replace(old, new))
    assert f"in.xml:{line}: the entity &eacute; is not defined" in failure("stats", path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<!---->" * (limits.MAX_XML_OUTSIDE + 1) + "<corpus/>", "comments stand outside the root"),
        (
            "<corpus" + "".join(f' a{n}=""' for n in range(1001)) + "/>",
            "more than 1,000 attributes",
        ),
        ("<corpus></corpus>\n<text/>", "in.xml:2: <text> follows the root"),
        ("<corpus></corpus>\n\nwords", "in.xml:3: bad XML"),
        ("<corpus></corpus>\n<corpus>\n<text>", "in.xml:3: bad XML"),
        ("<corpus></corpus>\n<corpus", "in.xml:2: bad XML"),
    ],
    ids=range(6),
)
def test_xml_past_a_limit_or_past_its_root_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        list(events(Source(write("in.xml", text))))


@settings(max_examples=20)
@given(st.integers(0, 3000), st.integers(500, 9000))
def test_the_limits_of_xml_hold_however_the_input_arrives(before, size):
    def read(text):
        source, data = Source("-"), text.encode()
        source.chunks = lambda: (data[at : at + size] for at in range(0, len(data), size))
        return list(events(source))

    start, comments = "<root>" + "<a/>" * before, "<!---->" * (limits.MAX_XML_OUTSIDE + 1)
    attributes = "".join(f' a{n}=""' for n in range(limits.MAX_XML_ATTRIBUTES + 1))
    with pytest.raises(InputError, match="attributes"):
        read(f"{start}<a{attributes}/><a/></root>")
    with pytest.raises(InputError, match="outside the root"):
        read(f"{start}</root>{comments}")
    assert read(f"{start}{comments}</root>")


SECOND = corpus("café/lake/NOUN").replace("t0", "t1")


def test_a_corpus_with_two_roots_is_read_as_one():
    path = write("in.xml", RIVER + SECOND.partition("\n")[2])
    root = etree.fromstring(esc("annotate", path, *FAST).stdout_bytes)
    assert [one.get("sense")[:4] for one in root.iter("instance")] == ["rive", "lake"]


@given(st.integers(45, 400), st.booleans())
def test_later_roots_keep_their_lines_and_encoding_however_the_input_arrives(size, declared):
    second = SECOND if declared else "\n" + SECOND.partition("\n")[2]
    text = f"{RIVER}{second}<!-- </corpus> -->\n".replace("UTF-8", "ISO-8859-1").encode("latin-1")
    source = Source("-")
    source.chunks = lambda: (text[at : at + size] for at in range(0, len(text), size))
    found = [one for chunk in events(source) for kind, one in chunk if kind != "start"]
    words = [(one.text, one.sourceline) for one in found if one.tag == "instance"]
    assert words == [("river", 5), ("café", 13)]
    assert found[-1].text == " </corpus> "

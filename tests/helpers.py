import json
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

from click.testing import CliRunner

from esc_cli.cli import cli

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
CORPUS = EXAMPLES / "corpus.data.xml"
GOLD = EXAMPLES / "corpus.gold.key.txt"
DATA = ROOT.parent / "shared" / "data"
ESC = [sys.executable, "-m", "esc_cli"]


def esc(*arguments, code=0):
    """Run a command in this process. An exception that it lets out fails the test."""
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.stderr
    return result


def failure(*arguments):
    """The one line with which a command fails."""
    result = esc(*arguments, code=1)
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr.strip()


def piped(*arguments, stdin=""):
    """Run a command in a process of its own, and return its stdout."""
    done = subprocess.run(
        [*ESC, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def corpus(*sentences):
    """Raganato XML, one element a line. Targets are written `word/lemma/POS`, and named t0, t1."""
    lines, count = (
        ['<?xml version="1.0" encoding="UTF-8"?>', '<corpus lang="en">', '<text id="d">'],
        0,
    )
    for number, sentence in enumerate(sentences):
        lines.append(f'<sentence id="s{number}">')
        for token in sentence.split():
            if token.count("/") == 2:
                word, lemma, pos = token.split("/")
                lines.append(
                    f'<instance id="t{count}" lemma="{lemma}" pos="{pos}">{word}</instance>'
                )
                count += 1
            else:
                lines.append(f"<wf>{escape(token)}</wf>")
        lines.append("</sentence>")
    return "\n".join([*lines, "</text>", "</corpus>", ""])


def keys(*arguments):
    return dict(
        line.split() for line in esc("annotate", *arguments, "-f", "key").stdout.splitlines()
    )


def records(*arguments):
    output = esc("annotate", *arguments, "-f", "jsonl").stdout
    return [json.loads(line) for line in output.splitlines()]


def targets(*arguments):
    return [target for record in records(*arguments) for target in record["targets"]]


def scored(*arguments):
    return json.loads(esc("score", *arguments, "--json").stdout)


def saved_variants(text):
    """A text file as editors and Windows save it."""
    return {
        "bom": "\ufeff" + text,
        "crlf": text.replace("\n", "\r\n"),
        "no last newline": text.rstrip("\n"),
        "blank lines at the end": text + "\n\n",
    }


def columns(text):
    """Lines whose cells are parted by spaces, with tabs instead. Comments and tags stay."""
    lines = text.splitlines(True)
    return "".join(line if line[0] in "#<" else line.replace(" ", "\t") for line in lines)

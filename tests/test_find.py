import json

import lxml.html
import pytest
from helpers import esc, failure
from tagged import DOG, EAT, FLORA, MONEY, SLOPE, jsonl, record, rows
from wcwidth import width

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def corpus():
    return jsonl(
        "a.jsonl",
        f"The [poodle|poodle%1:05:00::|1] [ate|{EAT}|0.7|0.9] a [plant|{FLORA}|0.5|0.2].",
        f"A [dog|{DOG}|0.9|0.6] ran along the [bank|{SLOPE}|0.3|0.8] to the [bank|{MONEY}].",
        "[Einstein|einstein%1:18:00::|0.8] had no [auto|auto%1:06:00::|1].",
    )


def words(*arguments):
    return [row["word"] for row in rows("find", *arguments)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--lemma", "Bank,eat"], ["ate", "bank", "bank"]),
        (["--pos", "verb"], ["ate"]),
        (["--sense", SLOPE], ["bank"]),
        (["--sense", "car.n.01"], ["auto"]),
        (["--sense", "car%1:06:00::"], []),
        (["--sense", "09213565-n", "--sense", "i46360"], ["dog", "bank"]),
        (["--supersense", "noun.animal"], ["poodle", "dog"]),
        (["--under", "dog.n.01"], ["poodle", "dog"]),
        (["--under", "organism.n.01"], ["poodle", "plant", "dog", "Einstein"]),
        (["--under", "organism.n.01", "--min-confidence", "0.85"], ["poodle", "dog"]),
        (["--lemma", "bank", "--min-confidence", "0.5"], ["bank"]),
        (["--doubtful", "3"], ["bank", "plant", "ate"]),
        (["--doubtful", "1", "--pos", "verb"], ["ate"]),
        (["--misfits", "2"], ["plant", "dog"]),
    ],
)
def test_filters_and_rankings(corpus, options, expected):
    assert words(corpus, *options) == expected


def test_the_tsv_is_that_of_annotate(corpus):
    assert rows("find", corpus) == rows("annotate", corpus, "--mode", "fast")


def test_other_formats_give_the_same_hits(corpus):
    esc("annotate", corpus, "-o", "a.xml", "--mode", "fast")
    for options in (["--under", "animal.n.01"], ["--doubtful", "3"], ["--misfits", "2"]):
        assert words("a.xml", *options) == words(corpus, *options)


def test_jsonl_has_only_the_hits_and_keeps_the_users_fields():
    own = record(f"A [dog|{DOG}] [ate|{EAT}].", speaker="Ann")
    own["targets"][1]["note"] = "past"
    own["targets"].reverse()
    found = json.loads(esc("find", jsonl("a.jsonl", own), "--pos", "v", "-f", "jsonl").stdout)
    assert found["speaker"] == "Ann"
    assert [(target["word"], target["note"]) for target in found["targets"]] == [("ate", "past")]


def test_the_best_lines_are_short_whole_sure_and_different():
    good = f"We opened a savings account at the [bank|{MONEY}|0.9] last week."
    also = f"The [bank|{MONEY}|0.8] would not lend her the money for a house."
    worse = [
        f"The [bank|{MONEY}|1].",
        f"and so to the [bank|{MONEY}|1] where all of the money was kept",
        f"See www.example.org (p. 12) for the [bank|{MONEY}|1] and its rules.",
        f"The [bank|{MONEY}|1] said{' that they said' * 12} so.",
        f"We walked to the [bank|{MONEY}|0.4] early on a fine summer morning.",
    ]
    path = jsonl("a.jsonl", *worse, also, good, good, f"A [bank|{SLOPE}|0.5].")
    found = rows("find", path, "--best", "2")
    assert [(row["left"][:9], row["sense"]) for row in found] == [
        ("We opened", MONEY),
        ("The", MONEY),
        ("A", SLOPE),
    ]
    assert found[1]["right"].startswith("would not lend")
    table = esc("find", path, "--best", "1").stdout
    assert "We opened a savings account at the [bank] last week. (a.jsonl)" in table
    page = lxml.html.fromstring(esc("find", path, "--best", "1", "-f", "html").stdout)
    assert [heading.text.strip() for heading in page.xpath("//h2")] == [MONEY, SLOPE]


def test_a_ranking_says_what_it_lacks():
    path = jsonl("a.jsonl", f"A [dog|{DOG}].")
    assert "no hit has a `fit`" in failure("find", path, "--misfits", "3")
    assert "no hit has a confidence" in failure("find", path, "--doubtful", "3")
    assert "choose one" in esc("find", path, "--best", "1", "--misfits", "1", code=2).stderr


@pytest.mark.parametrize("columns", [30, 80, 160])
def test_the_key_words_line_up_and_fit(monkeypatch, columns):
    long = "very " * 40
    path = jsonl("a.jsonl", f"{long}old [dog|{DOG}] {long}", f"猫と犬 🐕 [dog|{DOG}|0.5]\x1b[2J")
    monkeypatch.setenv("COLUMNS", str(columns))
    lines = esc("find", path).stdout.splitlines()
    assert max(map(width, lines)) <= columns and "\x1b" not in "".join(lines)
    assert width(lines[0].partition("  dog")[0]) == width(lines[1].partition("  dog")[0])
    assert "genus Canis" in " ".join(" ".join(lines).split())


def test_the_page_marks_only_hits_and_keeps_text_as_text():
    path = jsonl("a.jsonl", record(f"<script>A [dog|{DOG}] [ate|{EAT}].", file="<b>.txt"))
    page = lxml.html.fromstring(esc("find", path, "--lemma", "dog", "-f", "html").stdout)
    assert page.xpath("//main//span/text()") == ["dog"] and not page.xpath("//main//script")
    assert page.xpath("//h2/text()") == ["<b>.txt"]

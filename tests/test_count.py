import json
import math
import random
from collections import Counter, defaultdict

import lxml.html
import pytest
from helpers import esc, failure, piped, write
from scipy import stats
from tagged import DOG, EAT, FACTORY, FLORA, MONEY, SLOPE, jsonl, record, rows
from wcwidth import width

pytestmark = pytest.mark.usefixtures("here")

WEIGHTS = {
    "news": {MONEY: 9, SLOPE: 1, FACTORY: 3, FLORA: 2, DOG: 1, EAT: 20},
    "travel": {MONEY: 1, SLOPE: 8, FACTORY: 2, FLORA: 4, DOG: 3, EAT: 1},
    "letters": {MONEY: 2, SLOPE: 2, FACTORY: 0, FLORA: 1, DOG: 6, EAT: 5},
}


@pytest.fixture
def sample():
    """Writes corpus.jsonl, and gives its tokens as (genre, document, sense), and its sizes."""
    chance, records, tokens, words = random.Random(1), [], [], Counter()
    for document in range(30):
        genre = chance.choice(list(WEIGHTS))
        for number in range(chance.randint(1, 9)):
            senses = chance.choices(list(WEIGHTS[genre]), list(WEIGHTS[genre].values()), k=2)
            filler = ["so"] * chance.randint(0, 12)
            text = " , ".join(filler + [f"[{key.split('%')[0]}|{key}|0.9]" for key in senses])
            fields = {"document": f"d{document}", "metadata": {"genre": genre}}
            records.append(record(text, f"d{document}.s{number}", **fields))
            tokens += [(genre, document, sense) for sense in senses]
            words[genre] += len(filler) + 2
    jsonl("corpus.jsonl", *records)
    return tokens, words


def test_the_statistics_match_an_independent_computation(sample):
    tokens, words = sample
    counts, documents = Counter(), defaultdict(set)
    for genre, document, sense in tokens:
        counts[genre, sense] += 1
        documents[genre, sense].add(document)
    found = rows("count", "corpus.jsonl", "--by", "genre")
    assert len(found) == 3 * 6
    for row in found:
        genre, sense = row["genre"], row["sense"]
        here, rest = counts[genre, sense], sum(counts[g, sense] for g in words if g != genre)
        sizes = words[genre], words.total() - words[genre]
        expected = [(here + rest) * size / words.total() for size in sizes]
        g2 = stats.power_divergence([here, rest], expected, lambda_="log-likelihood").statistic
        ratio = math.log2(((here or 0.5) / sizes[0]) / ((rest or 0.5) / sizes[1]))
        assert (int(row["count"]), int(row["documents"])) == (here, len(documents[genre, sense]))
        assert float(row["per_million"]) == pytest.approx(1e6 * here / sizes[0], abs=0.01)
        assert float(row["log_likelihood"]) == pytest.approx(g2, abs=0.001)
        assert float(row["log_ratio"]) == pytest.approx(ratio, abs=0.001)
        siblings = [key for key in WEIGHTS[genre] if key.startswith(row["lemma"])]
        table = [[counts[g, key] for g in words] for key in siblings]
        test = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
        assert float(row["word_g2"]) == pytest.approx(test.statistic, abs=0.001)
        assert int(row["word_df"]) == test.dof
        share = here / sum(counts[genre, key] for key in siblings)
        assert float(row["share"]) == pytest.approx(share, abs=0.001)


def test_words_rank_by_how_their_senses_differ_and_not_by_their_frequency(sample):
    found = rows("count", "corpus.jsonl", "--by", "genre")
    assert list(dict.fromkeys(row["lemma"] for row in found))[:2] == ["bank", "plant"]
    table = esc("count", "corpus.jsonl", "--by", "genre").stdout
    assert table.index("bank (noun)") < table.index("plant (noun)") and "eat" not in table.split()


def test_coarser_levels_rank_by_keyness(sample):
    found = rows("count", "corpus.jsonl", "--by", "genre", "--level", "supersense")
    strengths = defaultdict(float)
    for row in found:
        key = float(row["log_likelihood"]) * (float(row["log_ratio"]) > 0)
        strengths[row["supersense"]] = max(strengths[row["supersense"]], key)
    assert len(strengths) == 6
    assert list(strengths.values()) == sorted(strengths.values(), reverse=True)


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("sense", {"car%1:06:00::": 2, "auto%1:06:00::": 1, "car%1:06:01::": 1}),
        ("synset", {"02958343-n": 3, "02959942-n": 1}),
        ("supersense", {"noun.artifact": 4}),
        ("lemma", {"car": 3, "auto": 1}),
    ],
)
def test_levels(level, expected):
    jsonl(
        "a.jsonl",
        "A [car|car%1:06:00::] is an [auto|auto%1:06:00::].",
        "[Cars|car%1:06:00::] and a dining [car|car%1:06:01::].",
    )
    found = rows("count", "a.jsonl", "--level", level)
    assert {row[level]: int(row["count"]) for row in found} == expected
    assert {row["documents"] for row in found} == {"1"}


@pytest.mark.parametrize("format", ["xml", "conllu"])
def test_every_format_gives_the_same_counts(format):
    text = f"I don't [eat|{EAT}] John's well-known [dogs|{DOG}] (1,000 of them) at 3.30, sir."
    jsonl("a.jsonl", text, f"The [bank|{SLOPE}] -- a [dog|{DOG}]!")
    esc("annotate", "a.jsonl", "-o", f"a.{format}", "--mode", "fast")
    found = rows("count", "a.jsonl")
    assert found == rows("count", f"a.{format}")
    assert (found[0]["sense"], found[0]["per_million"]) == (DOG, f"{2e6 / 17:.2f}")


def test_files_and_folders_are_groups():
    jsonl("t/news/a.jsonl", f"A [bank|{MONEY}].")
    jsonl("t/news/b.jsonl", f"A [bank|{MONEY}].")
    jsonl("t/walks/a.jsonl", f"A [bank|{SLOPE}].")
    by_folder = rows("count", "t", "--by", "folder", "--sense", MONEY)
    assert [(r["folder"], r["count"], r["documents"]) for r in by_folder] == [
        ("news", "2", "2"),
        ("walks", "0", "0"),
    ]
    assert {row["file"] for row in rows("count", "t", "--by", "file")} == {
        "t/news/a.jsonl",
        "t/news/b.jsonl",
        "t/walks/a.jsonl",
    }
    assert [row["sense"] for row in rows("count", "t", "--where", "folder=walks")] == [SLOPE]


def test_periods_come_in_order_and_a_missing_value_is_a_group():
    years = [{"year": 1000}, {}, {"year": 999}, {"year": "1000"}]
    jsonl("a.jsonl", *(record(f"[dog|{DOG}]", f"s{n}", **year) for n, year in enumerate(years)))
    found = rows("count", "a.jsonl", "--by", "year")
    assert [(r["year"], r["count"]) for r in found] == [
        ("999", "1"),
        ("1000", "2"),
        ("(none)", "1"),
    ]


def test_many_groups_list_only_what_occurs():
    senses = [DOG] * 59 + [EAT]
    jsonl("a.jsonl", *(record(f"[x|{key}]", f"s{n}", n=n) for n, key in enumerate(senses)))
    assert len(rows("count", "a.jsonl", "--by", "n")) == 60


def test_json_holds_what_tsv_does(sample):
    result = json.loads(esc("count", "corpus.jsonl", "--by", "genre", "-f", "json").stdout)
    assert {group["name"]: group["words"] for group in result["groups"]} == sample[1]
    as_text = [{name: str(value) for name, value in row.items()} for row in result["rows"]]
    assert as_text == rows("count", "corpus.jsonl", "--by", "genre")


def test_the_inventory_outranks_a_stale_gloss_and_the_file_explains_other_senses():
    stale, own = record(f"[bank|{SLOPE}]", "s0"), record("[cloud|cloud.2]", "s1")
    stale["targets"][0]["gloss"], own["targets"][0]["gloss"] = "money", "servers"
    glosses = [row["gloss"] for row in rows("count", jsonl("a.jsonl", stale, own))]
    assert glosses[0].startswith("sloping land") and glosses[1] == "servers"
    bare = jsonl("b.jsonl", "[cloud|cloud.2]")
    assert "--inventory" in esc("count", bare).stderr
    write("own.tsv", "lemma\tpos\tid\tgloss\ncloud\tnoun\tcloud.2\tservers\n")
    assert rows("count", bare, "--inventory", "own.tsv")[0]["gloss"] == "servers"


def test_a_concordance_has_no_words_to_count(sample):
    esc("find", "corpus.jsonl", "--lemma", "dog", "-o", "dogs.tsv")
    (row,) = rows("count", "dogs.tsv")
    assert int(row["count"]) == sum(sense == DOG for _, _, sense in sample[0])
    assert row["per_million"] == row["documents"] == ""


def test_stdin_and_top(sample):
    with open("corpus.jsonl") as file:
        output = piped("count", "-f", "tsv", "--top", "2", stdin=file.read())
    assert output.splitlines() == esc("count", "corpus.jsonl", "-f", "tsv").stdout.splitlines()[:3]


@pytest.mark.parametrize("columns", [30, 60, 80, 140])
def test_the_table_fits_the_terminal(sample, monkeypatch, columns):
    jsonl("b.jsonl", record(f"[bank|{MONEY}]", genre="新聞記事と雑誌"))
    monkeypatch.setenv("COLUMNS", str(columns))
    table = esc("count", "corpus.jsonl", "b.jsonl", "--by", "genre").stdout
    assert max(map(width, table.splitlines())) <= columns
    assert "lending activities" in " ".join(table.split()) and "新聞記事と雑誌" in table


def test_each_bar_of_the_page_opens_its_own_lines(sample):
    esc("count", "corpus.jsonl", "--by", "genre", "--lemma", "plant", "-o", "counts.html")
    page = lxml.html.parse("counts.html").getroot()
    bars = page.xpath("//button[@aria-controls]")
    assert len(bars) == 5 and len(page.xpath("//button[@disabled]")) == 1
    for bar in bars:
        words = page.get_element_by_id(bar.get("aria-controls")).xpath(".//p/b/text()")
        assert words == ["plant"] * min(8, int(bar.findtext("b")))
    assert not page.xpath("//*[@src or @href]")


def test_users_text_stays_text():
    evil = "=1+1</p><script>alert(1)</script>\x1b[2J"
    jsonl("a.jsonl", record(f"{evil} [dog|{DOG}]", genre=evil, file=evil), record("a " * 50, "s1"))
    page = lxml.html.fromstring(esc("count", "a.jsonl", "--by", "genre", "-f", "html").stdout)
    assert len(page.xpath("//script")) == 1 and "<script>alert" in page.text_content()
    first, second = rows("count", "a.jsonl", "--by", "genre")
    assert first["genre"].startswith("'=1+1") and float(second["log_ratio"]) < 0
    assert "\x1b" not in esc("count", "a.jsonl", "--by", "genre").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "gnere"], "no sentence has the field 'gnere'; choose from genre"),
        (["--where", "gnere=news"], "no sentence has the field 'gnere'"),
        (["--sense", "bank.n.77"], "has no sense or synset 'bank.n.77'"),
        (["--under", "animal"], "has no sense or synset 'animal'"),
        (["--supersense", "noun.animl"], "did you mean noun.animal?"),
        (["-o", "corpus.jsonl", "-f", "tsv"], "is also an input"),
    ],
)
def test_a_mistake_is_named(sample, options, message):
    assert message in failure("count", "corpus.jsonl", *options)


def test_bad_input_is_named():
    assert "tag it first" in failure("count", write("raw.txt", "A river bank."))
    cut = write("cut.jsonl", json.dumps(record(f"[dog|{DOG}]")) + '\n{"id": "a", "te')
    assert "cut.jsonl:2:" in failure("count", cut)
    assert "cannot write .xlsx" in esc("count", cut, "-o", "a.xlsx", code=2).stderr


def test_a_records_own_field_wins_over_its_metadata_on_any_line():
    text, news = f"[bank|{MONEY}|0.9]", {"metadata": {"genre": "news"}}
    jsonl("in.jsonl", *(record(text, **news | own) for own in ({}, {"genre": '="a"'}, {})))
    counted = {row["genre"]: row["count"] for row in rows("count", "in.jsonl", "--by", "genre")}
    assert counted == {"news": "2", '\'="a"': "1"}

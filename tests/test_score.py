import json

import pytest
from helpers import CORPUS, DATA, GOLD, corpus, esc, failure, piped, saved_variants, scored, write

from esc_cli.formats.answers import gold_of

pytestmark = pytest.mark.usefixtures("here")

RIGHT = "a k1 k2\nb k3\nc k4\nd k5\n"
ANSWERS = "a k2\nb k3 k9\nc k8\nz k1\n"
VARIANTS = saved_variants(ANSWERS) | {
    "clean": ANSWERS,
    "tabs": ANSWERS.replace(" ", "\t"),
    "double spaces": ANSWERS.replace(" ", "  "),
    "blank lines": ANSWERS.replace("\n", "\n \n"),
    "comments": "# run 1\n" + ANSWERS.replace("\n", " !! lemma=bank#n\n"),
    "header": "id\tsense\n" + ANSWERS.replace("b k3 k9", "b k3\nb k9").replace(" ", "\t"),
    "utf-16": ANSWERS.encode("utf-16"),
    "repeated id": ANSWERS.replace("k3 k9", "k3\nb k9\nb k3"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_the_official_rules(name):
    result = scored(write("gold", RIGHT), write("answers", VARIANTS[name]))
    assert (result["precision"], result["recall"], result["f1"]) == (50.0, 37.5, 42.9)
    assert (result["unanswered_examples"], result["unknown_examples"]) == (["d"], ["z"])


@pytest.mark.parametrize(
    "line",
    [
        "d1 d1.s1.t{n} {word}%1:{sense}:00::",
        "d1\td1.s1.t{n}\t{word}%1:{sense}:00::/0.9 !! lemma={word}#n",
        "{word}.n {word}.n.bnc.0000{n} {word}%1:{sense}:00::",
        "art.n art.4000{n} 5{sense}",
        "bank-n 70000{n} 5{sense}/1",
        "d1.s1.t{n} d1.s1.t{n} wn:{word}%1:{sense}:00::",
    ],
)
def test_in_sensevals_layout_ids_and_comments_are_never_senses(line):
    def keys(name, *senses):
        pairs = enumerate(zip(("bank", "crane", "plant", "bass"), senses, strict=True))
        return write(name, "\n".join(line.format(n=n, word=w, sense=s) for n, (w, s) in pairs))

    gold = keys("gold", 11, 12, 13, 14)
    assert scored(gold, keys("wrong", 21, 22, 23, 24))["f1"] == 0
    result = scored(gold, keys("half", 11, 22, 13, 24))
    assert (result["f1"], result["instances"]) == (50, 4)


def test_the_two_layouts_score_against_each_other():
    gold = write("gold", "d1 d1.t1 bank%1:17:01:: bank%1:17:00::\nd1 d1.t2 U\n")
    assert scored(gold, write("answers", "d1.t1 bank%1:17:00::\nd1.t2 be%2:42:03::"))["f1"] == 50


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("d a x%1:00:00::/0.9 x%1:00:01::/0.1", "keys:1: these senses have different weights"),
        ("art 1 x%1:00:00::\nbar 1 x%1:00:00::", "keys:2: the id 1 is in both art and bar"),
        ("d.1 x%1:00:00::\nd d.2 x%1:00:00::", "keys:2: this line has a document before its id"),
        ("d d.1 x%1:00:00::\nd d.2", "keys:2: expected a document, an id and a sense"),
    ],
)
def test_an_unclear_key_file_is_refused(text, message):
    assert message in failure("score", write("keys", text), "keys")


def test_key_files_in_another_encoding():
    gold = write("gold", "café k".encode("cp1252"))
    assert "gold:1: this is not UTF-8 text; name its encoding" in failure("score", gold, gold)
    assert scored(gold, gold, "--encoding", "cp1252")["f1"] == 100


def test_synsets_are_compared_with_sense_keys():
    gold = write("gold", "a car.n.01\nb i85041\nc 08420278-n\nd auto%1:06:00::")
    keys = "a auto%1:06:00::\nb bank.n.01\nc bank%1:17:01::\nd car%1:06:00::"
    assert scored(gold, write("answers", keys))["f1"] == 50


def test_several_gold_keys_stay_in_a_key_file():
    both = "bank%1:17:01:: bank%1:17:00::"
    path = write("in.xml", corpus("bank/bank/NOUN").replace('"t0"', f'"t0" sense="{both}"'))
    assert esc("annotate", path, "-f", "key", "--mode", "fast").stdout == f"t0 {both}\n"


UNNAMED = {
    "a.jsonl": '{"text": "A bank.", "targets": [{"start": 2, "end": 6, "sense": "bank.n.01"}]}',
    "a.conllu": "1\tbanks\tbank\tNOUN\t_\t_\t_\t_\t_\tSense=bank%1:17:01::\n\n",
}


@pytest.mark.parametrize("name", UNNAMED)
def test_all_commands_read_the_senses_of_a_corpus_without_ids(name):
    path = write(name, UNNAMED[name])
    [keys] = gold_of(name).values()
    assert keys <= {"bank.n.01", "bank%1:17:01::"}
    assert scored(path, path, "--corpus", path, "--train", path)["by_training"]["MFS"]["f1"] == 100
    assert json.loads(piped("stats", "-", "--json", stdin=UNNAMED[name]))["-"]["polysemy"] == 10


def test_training_reads_a_corpus_without_ids(here):
    from esc_cli.training.data.corpus import load_corpus
    from esc_cli.training.data.spec import CorpusSpec

    for name, text in UNNAMED.items():
        write(name, text.replace("bank.n.01", SLOPE))
        [label] = load_corpus(CorpusSpec(path=name), here).labels()
        assert label.sense.id == SLOPE


def test_rounding_is_half_up():
    gold = write("gold", "".join(f"{n} k\n" for n in range(16)))
    assert scored(gold, write("answers", "0 k"))["recall"] == 6.3


def test_an_adjective_marker_in_gold_is_dropped():
    gold = write("gold", "a previous%5:00:00:preceding(a):00")
    assert scored(gold, write("answers", "a previous%5:00:00:preceding:00"))["f1"] == 100


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ("x k1", "gold has 'a', and answers has 'x'"),
        ("", "answers holds no senses"),
        ("a k\nb", "answers:2:"),
    ],
)
def test_what_cannot_be_scored_is_an_error(answers, message):
    assert message in failure("score", write("gold", RIGHT), write("answers", answers))
    assert "absent: No such file" in failure("score", "gold", "absent")


@pytest.mark.parametrize("format", ["xml", "jsonl"])
def test_annotated_corpora_score_as_their_keys_do_also_from_stdin(format):
    annotated = esc("annotate", CORPUS, "-f", format, "--keys", "keys").stdout
    from_pipe = json.loads(piped("score", GOLD, "-", "--json", stdin=annotated))
    assert from_pipe == scored(GOLD, "keys") | {"name": "stdin"}


def test_the_signature_follows_the_gold_not_its_layout():
    def signature(gold):
        return scored(write("gold", gold), write("answers", ANSWERS))["signature"]

    assert signature(RIGHT) == signature("d k5\r\nc\tk4\nb k3\na k2 k1") != signature(RIGHT + "e k")


def test_two_systems_are_compared():
    def answers(name, right):
        return write(name, "".join(f"{n} {'k' if n in right else 'x'}\n" for n in range(20)))

    files = answers("gold", range(20)), answers("first", range(1, 15)), answers("second", range(6))
    comparison = scored(*files)["comparison"]
    assert (comparison["only_first_right"], comparison["only_other_right"]) == (9, 1)
    assert comparison["mcnemar_p"] == pytest.approx(22 / 1024, abs=1e-4)
    low, high = comparison["interval_95"]
    assert 0 < low < comparison["f1_difference"] == 40 < high
    assert "| first | 70.0 | 70.0 | 70.0 | 20 of 20 |" in esc("score", *files, "--markdown").stdout


SLOPE, FIRM, RIDGE = "bank%1:17:01::", "bank%1:14:00::", "bank%1:17:00::"


def labelled(name, words, senses):
    write(f"{name}.gold.key.txt", "".join(f"t{n} {key}\n" for n, key in enumerate(senses)))
    return write(f"{name}.data.xml", corpus(words))


def test_slices_baselines_coarse_labels_and_errors(here):
    bank = "bank/bank/NOUN "
    train = labelled("train", bank * 3 + "car/car/NOUN", [FIRM, FIRM, SLOPE, "car%1:06:00::"])
    test = labelled("test", bank * 3 + "auto/auto/NOUN", [FIRM, SLOPE, RIDGE, "auto%1:06:00::"])
    write("answers", f"t0 {FIRM}\nt1 {RIDGE}\nt2 {RIDGE}\n")
    write("coarse", f"wn:09213565n\tLAND\tWATER\n{RIDGE}\tLAND\n08420278-n\tMONEY\n")
    result = scored(
        "test.gold.key.txt",
        "answers",
        "--corpus",
        test,
        "--train",
        train,
        "--coarse",
        "coarse",
        "--errors",
        "errors.tsv",
    )
    parts = {
        name: (part["instances"], part["recall"]) for name, part in result["by_training"].items()
    }
    assert parts == {
        "MFS": (1, 100),
        "LFS": (1, 0),
        "0-lex": (1, 0),
        "0-lex-def": (2, 50),
        "0-def": (1, 100),
    }
    assert [(one["name"], one["f1"]) for one in result["baselines"]] == [
        ("first sense", 50),
        ("training MFS", 50),
    ]
    assert (result["coarse"]["f1"], result["coarse"]["error_jaccard"]) == (100, 0.5)
    _, wrong, unanswered = (here / "errors.tsv").read_text().splitlines()
    assert wrong.startswith("t1\tbank\tbank\tbank auto\t")
    assert "sloping land" in wrong
    assert "a long ridge" in wrong
    assert unanswered.startswith("t3")


def test_corpus_statistics():
    path = labelled(
        "c", "bank/bank/NOUN " * 3 + "river/river/NOUN", [FIRM, FIRM, SLOPE, "river%1:17:00::"]
    )
    assert json.loads(esc("stats", path, "--json").stdout)["c.data.xml"] == {
        "instances": 4,
        "ambiguous": 3,
        "senses": 3,
        "polysemy": 7.75,
        "expressed_polysemy": 0.6,
    }


def published(system, test="ALL"):
    return DATA / f"oracles/{system}.{test}.key.txt.gz"


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        ("ALL", [80.7, 79.0, 78.3, 76.9]),
        ("ALL-no-semcor", [75.0, 67.1, 64.0, 62.2]),
        ("ALL-no-wn1st", [55.2, 50.5, 49.0, 45.0]),
    ],
)
def test_published_outputs_get_their_official_scores(gold, expected):
    path = DATA / f"eval/{gold}.gold.key.txt"
    assert [
        scored(path, published(name))["f1"] for name in ("esc", "bem", "ewiser", "glossbert")
    ] == expected


@pytest.mark.real_data
def test_the_escher_papers_tables():
    assert (
        scored(DATA / "eval/ALLamended.gold.key.txt", published("ares", "ALLamended"))["f1"] == 79.0
    )
    result = scored(
        *(DATA / "eval/ALL.gold.key.txt", published("esc"), published("bem"), "--decimals=3"),
        *("--corpus", DATA / "eval/ALL.data.xml", "--train", DATA / "train/semcor.data.xml.gz"),
    )
    # ESCHER's published file has 76.0 on SE07 and 69.2 on verbs; the paper has 76.3 and 69.3.
    tables = {
        "esc": [81.7, 77.8, 76.0, 82.2, 83.2, 83.9, 69.2, 83.8, 86.7, 93.9, 55.3, 95.2, 75.3, 77.1],
        "bem": [79.4, 77.4, 74.5, 79.7, 81.7, 81.4, 68.5, 83.0, 87.9, 94.6, 52.0, 91.3, 67.7, 68.9],
    }
    for system, expected in zip((result, result["other"]), tables.values(), strict=True):
        found = [
            part["f1"]
            for group in ("by_test_set", "by_pos", "by_training")
            for part in system[group].values()
        ]
        assert found == pytest.approx(expected, abs=0.1)
    assert [part["instances"] for part in result["by_training"].values()] == [
        4163,
        1932,
        682,
        1158,
        907,
    ]
    assert round(result["baselines"][0]["f1"], 1) == 65.2
    assert result["comparison"]["mcnemar_p"] < 0.01

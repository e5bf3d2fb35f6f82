import csv
import io
import json

import pandas
import pytest
from helpers import corpus, esc, failure, records, saved_variants, write

pytestmark = pytest.mark.usefixtures("here")

REVIEWS = (
    'id,Stars,Review,note\nr1,-1,"A river, I guess.\nThe river.",=1+1\n'
    'r2,5,,\nr3,4,Rivers!,"a\nb"\n'
)


def table(*arguments, format="csv"):
    output = esc("annotate", *arguments, "--lemma", "river", "-f", format).stdout
    return list(csv.DictReader(io.StringIO(output), delimiter="," if format == "csv" else "\t"))


def test_a_row_for_each_target_stands_beside_the_users_columns():
    rows = table(write("in.csv", REVIEWS), "--text-column", "Review")
    assert [(row["id"], row["document"], row["input_id"], row["Stars"]) for row in rows] == [
        ("r1.s000.t001", "r1", "r1", "-1"),
        ("r1.s001.t001", "r1", "r1", "-1"),
        ("r3.t000", "r3", "r3", "4"),
    ]
    assert [row["Review"] for row in rows] == ["A river, I guess.", "The river.", "Rivers!"]
    assert [row["note"] for row in rows] == ["'=1+1", "'=1+1", "a\nb"]
    assert (rows[0]["file"], rows[0]["nltk"], rows[0]["ili"]) == ("in.csv", "river.n.01", "i86078")


def test_a_table_is_read_however_it_was_saved():
    expected = table(write("in.csv", REVIEWS), "--text-column", "review")
    cells = list(csv.reader(io.StringIO(REVIEWS)))
    variants = [*saved_variants(REVIEWS).values(), f"Reviews of May\n\n{REVIEWS}"]
    variants.append(REVIEWS.replace("r3,4,", "r3, 4, "))
    for delimiter in ";\t":
        csv.writer(out := io.StringIO(), delimiter=delimiter).writerows(cells)
        variants.append(out.getvalue())
    for text in variants:
        assert table(write("in.csv", text), "--text-column", "review") == expected


def test_a_column_called_text_needs_no_option_and_a_wrong_name_lists_the_columns():
    path = write("in.tsv", "genre\ttext\nnews\tA river.\n")
    assert records(path)[0]["metadata"] == {"genre": "news"}
    assert "headed body (genre, text)" in failure("annotate", path, "--text-column", "body")


def test_jsonl_takes_a_text_column_too():
    path = write(
        "in.jsonl", json.dumps({"body": "A river.", "text": "other", "metadata": {"a": 1}})
    )
    [record] = records(path, "--text-column", "body")
    assert (record["text"], record["_text"], record["metadata"]) == ("A river.", "other", {"a": 1})


def test_metadata_reaches_every_output():
    path = write("news/in.xml", corpus("river/river/NOUN").replace('"d"', '"d" genre="press"'))
    for format in ("xml", "jsonl", "conllu", "vrt", "tsv", "csv"):
        output = esc("annotate", path, "-f", format).stdout
        assert "press" in output
        assert format == "xml" or "news/in.xml" in output


def test_fields_that_come_after_the_header_are_not_lost():
    lines = [{"text": "A river.", "a": 1}, {"text": "A river.", "b": [2], "Sense": "x"}]
    first, second = table(write("in.jsonl", "\n".join(map(json.dumps, lines))), format="tsv")
    assert (first["a"], first["others"], second["a"]) == ("1", "", "")
    assert json.loads(second["others"]) == {"b": [2], "input_Sense": "x"}


def test_an_empty_input_gives_a_header():
    assert esc("annotate", write("in.txt", ""), "-f", "csv").stdout.startswith("id,left,word,")


def test_parquet_in_and_out_keeps_the_types_of_columns(here):
    frame = pandas.DataFrame(
        {
            "body": ["A river.", None],
            "year": [1999, 2000],
            "mark": [0.5, None],
            "seen": [True, False],
        }
    )
    frame.to_parquet("in.parquet")
    esc("annotate", "in.parquet", "--text-column", "body", "-o", "out.parquet")
    [row] = pandas.read_parquet("out.parquet").to_dict("records")
    values = [row[name] for name in ("word", "year", "mark", "seen", "body")]
    assert json.dumps(values) == '["river", 1999, 0.5, true, "A river."]'
    assert isinstance(row["confidence"], float)
    assert [one["year"] for one in records("out.parquet")] == [1999]
    esc("annotate", "in.parquet", "--text-column", "body", "-o", "job/", "-f", "parquet")
    assert list(pandas.read_parquet("job/in.parquet")["word"]) == ["river"]
    piped = esc("annotate", write("empty.txt", ""), "-f", "parquet").stdout_bytes
    assert pandas.read_parquet(io.BytesIO(piped)).empty
    assert "bad Parquet" in failure("annotate", write("cut.parquet", piped[:-9]))


def test_a_table_among_texts_is_read_only_by_a_text_column():
    write("in/a.txt", "A river.")
    write("in/about.csv", "file,title\na.txt,A lake.\n")
    assert [record["text"] for record in records("in")] == ["A river."]
    assert [one["text"] for one in records("in", "--text-column", "title")][1:] == ["A lake."]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_very_long_value_is_written_once_for_its_document(format):
    text, page = "So. A river. The river.", "x" * 20_000
    write("in.csv", f"text,page,genre\n{text},{page},news\n")
    write("in.jsonl", json.dumps({"text": text, "page": page, "genre": "news"}))
    for path in ("in.csv", "in.jsonl"):
        output = esc("annotate", path, "--lemma", "river", "-f", format).stdout
        assert output.count(page) == 1
        assert all("news" in line for line in output.splitlines()[1:])

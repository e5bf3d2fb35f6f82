import pytest
from helpers import columns, esc, failure, keys, records, saved_variants, targets, write

pytestmark = pytest.mark.usefixtures("here")

VERTICAL = columns("""<text id="a" genre="R &amp; D">
<p>
<s n="1">
Ice NN ice
creams NNS cream
<g/>
, , ,
<hi>
rivers NNS river
</hi>
&amp; CC and
< SYM <
</s>
</p>
</text>
""").replace("< SYM <", "<\tSYM\t<")


def test_a_vertical_file_keeps_its_lines_and_gains_columns():
    for text in (VERTICAL, *saved_variants(VERTICAL).values()):
        header, *lines = esc("annotate", write("in", text), "-f", "vrt").stdout.strip().splitlines()
        assert ["\t".join(line.split("\t")[:3]) for line in lines] == VERTICAL.splitlines()
    names = header.partition(":")[2].split()[:-1]
    rows = [dict(zip(names, line.split("\t"), strict=True)) for line in lines if "\t" in line]
    assert [row["sense"] for row in rows] == [
        "ice_cream%1:13:00::",
        *"__",
        "river%1:17:00::",
        *"__",
    ]
    assert (rows[0]["sense_misc"], rows[3]["sense_nltk"]) == ("SenseEnd=2", "river.n.01")
    [record] = records("in")
    assert (record["text"], record["n"]) == ("Ice creams, rivers & <", "1")
    assert (record["document"], record["metadata"]) == ("a", {"genre": "R & D"})


@pytest.mark.parametrize(
    "text",
    [
        "They PP they\nhave VHP have\nfound VVN find\nrivers NNS <unknown>\n. SENT .\n",
        "<doc>\nThey they PRON\nhave have AUX\nfound find VERB\nrivers river NOUN\n</doc>\n",
        "<doc>\nThey PP they-d\nhave VHP have-v\nfound VVN find-v\nrivers NNS river-n\n</doc>\n",
        "<text>\n<s>\nThey\nhave\nfound\nrivers\n</s>\n</text>\n",
    ],
    ids=["treetagger", "lemma first", "sketch engine", "words alone"],
)
def test_the_columns_are_told_by_their_content(text):
    path = write("in.txt", columns(text))
    assert [target["lemma"] for target in targets(path)] == ["find", "river"]
    esc("annotate", path, "-o", "out.vrt")
    assert keys("out.vrt") == keys(path)


def test_text_becomes_well_nested_elements():
    output = esc("annotate", write("in.txt", "A <b.\n\nB. A c."), "-f", "vrt").stdout
    tags = [line.split()[0].strip("<>") for line in output.splitlines()[1:] if "\t" not in line]
    assert tags[:6] == ["text", "p", "s", "/s", "/p", "p"]
    assert tags[-3:] == ["/s", "/p", "/text"]
    assert "\n&lt;\t" in output


def test_a_row_with_more_columns_than_declared_is_an_error():
    text = "<!-- #vrt positional-attributes: word pos -->\nriver\tNN\triver\n"
    assert "in.vrt:2: expected a tag, or a word" in failure("annotate", write("in.vrt", text))


def test_tagged_jsonl_gives_what_its_text_does():
    esc(
        "annotate",
        write("in/a.b.txt", "The children were at the river."),
        "-o",
        "out/",
        "-f",
        "jsonl",
    )
    direct, later = (
        [line.split("\t")[:4] for line in esc("annotate", path, "-f", "vrt").stdout.splitlines()]
        for path in ("in", "out")
    )
    assert [row for row in later if row[1:]] == [row for row in direct if row[1:]]
    assert later[1][0].startswith('<text id="a_b" esc_id="a.b" ')

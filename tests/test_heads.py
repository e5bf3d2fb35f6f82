"""Training the heads that find targets."""

import pytest
import tiny
from esc_cli.training.data.spec import CorpusSpec
from esc_cli.training.data.tagged_text import FUNCTION
from esc_cli.training.finder import read_tagged
from helpers import esc, failure, targets, write

from esc_cli.engine.model import Model

pytestmark = pytest.mark.usefixtures("here")


def marked(*sentences):
    """`words/lemma/POS` is a target, and `words/POS` is none."""
    lines = []
    for number, sentence in enumerate(sentences):
        lines.append(f'<sentence id="s{number}">')
        for place, token in enumerate(sentence.split()):
            word, *lemma, pos = token.replace("+", " ").split("/")
            tag = "instance" if lemma else "wf"
            name = f'id="s{number}.t{place}" lemma="{lemma[0]}" ' if lemma else ""
            lines.append(f'<{tag} {name}pos="{pos}">{word}</{tag}>')
        lines.append("</sentence>")
    return f'<corpus lang="en"><text id="d">{"".join(lines)}</text></corpus>'


def test_labels_leave_open_what_a_corpus_does_not_say(here):
    sentence = "Mr.+Crane/person/NOUN has/VERB left/leave/VERB Turkey/location/NOUN"
    write("s.xml", marked(f"{sentence} in+spite+of/ADV rain/rain/NOUN", "in+spite+of/ADV it/PRON"))
    write("t.txt", "Winning_NNP tired_VBN Bob_NNP in_IN spite_NN of_IN rain_NN\n")
    specs = [CorpusSpec(path="s.xml"), CorpusSpec(path="t.txt", source="tags")]
    senses, _, tags = read_tagged(specs, here, dev=False)
    single = [{name} for name in ("NAME", "NAME", "AUX", "VERB", "PROPN")]
    assert senses.classes == [*single, FUNCTION, FUNCTION, FUNCTION, {"NOUN"}]
    winning, tired, bob, _, spite, _, rain = tags.classes
    assert "VERB" in winning and tired == {"VERB", "ADJ"} and bob == {"PROPN", "NAME"}
    assert "ADP" in spite and "ADP" not in rain


def test_a_bundle_finds_targets_as_its_own_corpus_marks_them(encoders, here):
    """Against English, `water` is a function word there."""
    tiny.write_task(here)
    sentences = (
        "the/DET river/river/NOUN bank/bank/NOUN water/DET",
        "a/DET cash+flow/cash_flow/NOUN water/DET to/PRT fish/fish/VERB",
    )
    write("own.xml", marked(*sentences * 600))
    stages = [
        tiny.stage("first", "shortlist", encoders("bert"), max_updates=1, export="false"),
        tiny.stage("second", "escher", encoders("bert"), max_updates=1, export="false"),
        '[stages.both]\nkind = "bundle"\nshortlist = "first"\nescher = "second"\nchecks = 2',
        'finder = [{ path = "own.xml" }]',
    ]
    esc("train", write("r.toml", "\n".join(stages)), "-o", "run", "--device", "cpu")
    assert Model("run/model").has_finder
    text = write("in.txt", "the river bank water\n\na cash flow water to fish")
    found = [(one["lemma"], one["pos"]) for one in targets(text, "-m", "run/model")]
    assert found == [("river", "NOUN"), ("bank", "NOUN"), ("cash_flow", "NOUN"), ("fish", "VERB")]
    assert "water" in [one["lemma"] for one in targets(text)]


def test_a_file_of_tags_is_no_corpus_of_senses():
    tags = '[{ path = "t.txt", source = "tags" }]'
    recipe = write("r.toml", f'[stages.a]\nkind = "shortlist"\nstart = "shipped"\ncorpora = {tags}')
    assert "only a bundle's `finder`" in failure("train", recipe, "-o", "run")

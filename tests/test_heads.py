"""Training the heads that find targets."""

import shutil
from unittest import mock

import pytest
import spacy
import tiny
import torch
from esc_cli.training.data.labels import Label
from esc_cli.training.data.parsed_text import verdict
from esc_cli.training.data.parsing import Parsed
from esc_cli.training.data.spec import CorpusSpec
from esc_cli.training.data.tagged_corpus import read_tagged
from esc_cli.training.data.tagged_text import FUNCTION
from esc_cli.training.finder.joint import JointHeads
from esc_cli.training.tasks.withholding import Bar
from esc_cli.training.teachers import Library
from helpers import esc, targets, write

from esc_cli.engine.model import Model
from esc_cli.engine.question import Question
from esc_cli.engine.sense_space import SenseSpace
from esc_cli.errors import EscError
from esc_cli.text.multiwords import Option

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


def parser(**tags):
    """A spaCy pipeline that knows these words, each as `POS` or `POS relation`."""
    pipeline = spacy.blank("en")
    ruler = pipeline.add_pipe("attribute_ruler")
    for word, tag in tags.items():
        ruler.add([[{"ORTH": word}]], dict(zip(("POS", "DEP"), tag.split(), strict=False)))
    pipeline.to_disk("parser")
    return "parser"


def tagged(here, *specs):
    cache = Library(here / "run", torch.device("cpu")).cache
    return [one for passage in read_tagged(specs, here, False, 0, cache) for one in passage]


def test_labels_leave_open_what_a_corpus_does_not_say(here):
    sentence = "Mr.+Crane/person/NOUN has/VERB left/leave/VERB Turkey/location/NOUN"
    write("s.xml", marked(f"{sentence} in+spite+of/ADV rain/rain/NOUN", "in+spite+of/ADV it/PRON"))
    write("t.txt", "Tired Bob is being calm in spite of rain\n")
    tags = {"Tired": "VERB amod", "Bob": "PROPN", "is": "AUX aux", "being": "AUX", "calm": "ADJ"}
    text = CorpusSpec(path="t.txt", source="unlabelled", parser=parser(**tags, spite="NOUN"))
    senses, _, parsed = tagged(here, text, CorpusSpec(path="s.xml"))
    single = [{name} for name in ("NAME", "NAME", "AUX", "VERB", "PROPN")]
    assert senses.classes == [*single, FUNCTION, FUNCTION, FUNCTION, {"NOUN"}]
    assert parsed.classes[:5] == [
        {"VERB", "ADJ"}, {"PROPN", "NAME", "NOUN"}, {"AUX"}, {"VERB"}, {"ADJ"}
    ]  # fmt: skip
    assert parsed.classes[6] == FUNCTION
    shutil.rmtree("parser")  # Its answers are in the cache.
    assert tagged(here, text)[0].classes == parsed.classes


@pytest.mark.parametrize(
    ("parse", "option", "meant"),
    [
        ("VERB,ROOT,0 PRON,,0 ADP,prt,0", Option("look_up", "VERB", 0, 1, 2), True),
        ("VERB,ROOT,0 PRON,,0 ADP,prep,0", Option("look_up", "VERB", 0, 1, 2), False),
        ("VERB,ROOT,0 ADP,prep,0", Option("look_after", "VERB", 0, 2, 1), None),
        ("ADP,ROOT,0 DET,,2 NOUN,,0", Option("in_this", "ADV", 0, 2, 1), False),
        ("NOUN,compound,1 NOUN,ROOT,1", Option("ice_cream", "NOUN", 0, 2, 1), None),
        ("NOUN,,1 VERB,ROOT,1", Option("sun_rose", "NOUN", 0, 2, 1), False),
    ],
)
def test_syntax_settles_some_phrases(parse, option, meant):
    words = (word.split(",") for word in parse.split())
    assert verdict(option, [Parsed(pos, dep, "", int(head)) for pos, dep, head in words]) is meant


def test_a_student_learns_the_finders_classes_and_the_bar_of_fit(encoders, here):
    tiny.write_task(here)
    write("t.txt", "the river bank water\n\na cash flow\n")
    text = f'{{ path = "t.txt", source = "unlabelled", parser = "{parser(water="DET")}" }}'
    teacher = tiny.stage("teacher", "shortlist", encoders("bert"), export="false")
    student = tiny.stage(
        "student", "distil", encoders("bert"), teacher='"teacher"', finder=f"[{text}]",
        encoding="{ exit_layer = 1 }", epochs=6, batch_tokens=100,
    )  # fmt: skip
    losses = []
    loss = JointHeads.loss

    def watched(*arguments):
        if value := loss(*arguments):
            losses.append(value.item())
        return value

    with mock.patch.object(JointHeads, "loss", watched):
        esc("train", write("r.toml", f"{teacher}\n{student}"), "-o", "run", "--device", "cpu")
    assert len(losses) >= 6 and losses[-1] < 0.5 * losses[0]
    assert Model("run/model").settings.known.fit["shortlist"].bar


def test_the_bar_rises_for_targets_that_score_high_on_any_sense():
    torch.manual_seed(0)
    bar, targets = Bar(2), torch.eye(2)
    logits = torch.tensor([[9.0, 7.0, 7.0], [4.0, 2.0, 2.0]])
    labels = [Label(Question([], 0, 1, "abc"), (0,))] * 2
    optimizer = torch.optim.Adam(bar.parameters(), 0.02)
    for _ in range(300):
        optimizer.zero_grad()
        bar.loss(targets, logits, labels).backward()
        optimizer.step()
    space = SenseSpace({name: one.numpy() for name, one in bar.layers.state_dict().items()})
    high, low = space.bars(targets.numpy())
    assert high > low + 2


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


def test_plain_text_teaches_the_finder_only_through_a_parser(here):
    write("t.txt", "A river.")
    with pytest.raises(EscError, match="unlabelled text with a `parser`"):
        tagged(here, CorpusSpec(path="t.txt", source="unlabelled"))
    with pytest.raises(EscError, match="cannot load the parser absent"):
        tagged(here, CorpusSpec(path="t.txt", source="unlabelled", parser="absent"))

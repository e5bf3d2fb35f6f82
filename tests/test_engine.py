import json
import subprocess
import sys

import numpy as np
import pytest
from helpers import CORPUS, EXAMPLES, corpus, esc, failure, targets, write
from hypothesis import given
from hypothesis import strategies as st

from esc_cli import Annotator, Sentence, Target
from esc_cli.engine import session
from esc_cli.engine.batching import Batching, Runner, Tokens
from esc_cli.engine.decision import Decider, Decision
from esc_cli.engine.model import Model
from esc_cli.engine.question import Question, Ragged
from esc_cli.engine.settings import Settings
from esc_cli.errors import DeviceError, OutOfMemoryError
from esc_cli.inventory.wordnet import wordnet

pytestmark = pytest.mark.usefixtures("here")

no_gpu = pytest.mark.skipif(not session.cuda_problem(0), reason="there is a GPU")


@given(st.lists(st.integers(1, 90)), st.integers(1, 300), st.sampled_from([1, 16]))
def test_a_plan_holds_each_input_once_within_the_budget(lengths, budget, step):
    plan = list(Batching(budget, step).plan(lengths))
    assert sorted(index for _, members in plan for index in members) == list(range(len(lengths)))
    for width, members in plan:
        assert len(members) == 1 or len(members) * width <= budget
        assert all(0 <= width - lengths[index] < step for index in members)


class Capped(session.Session):
    """Has 24 MB of working memory."""

    def options(self):
        runtime = session.onnxruntime
        place = runtime.OrtMemoryInfo(
            "Cpu", runtime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, runtime.OrtMemType.DEFAULT
        )
        runtime.create_and_register_allocator(place, runtime.OrtArenaCfg(24 << 20, 1, -1, -1))
        options = super().options()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        options.add_session_config_entry("session.disable_prepacking", "1")
        return options


def test_a_batch_that_does_not_fit_is_split_with_the_same_result():
    inputs = [Tokens([101, *range(2000 + n, 2030 + n), 102], [(1, 3)]) for n in range(64)]
    tight = Runner([Capped(Model().graph("escher", "escher", "cpu"))], Batching(100_000))
    found, expected = tight(inputs), Runner(tight.networks, Batching(1))(inputs)
    assert tight.batching.tokens < 64 * 32
    assert all(np.array_equal(found[name], expected[name]) for name in ("means", "logits"))


def test_one_input_that_does_not_fit_is_an_error():
    def network(batch):
        raise OutOfMemoryError("full")

    with pytest.raises(OutOfMemoryError):
        Runner([network])([Tokens([1]), Tokens([2])])


@pytest.mark.parametrize("mode", ["balanced", "full"])
def test_answers_do_not_depend_on_batches_or_threads(mode):
    verbs = ["run", "take", "make", "hold", "keep", "set"]
    sentences = [
        f"they {verb}/{verb}/VERB the {'old ' * n}line/line/NOUN" for verb in verbs for n in (0, 1)
    ]
    sentences = sentences[:4] if mode == "full" else sentences

    def answers(lines, *options):
        found = targets(
            write("in.xml", corpus(*lines)), "--mode", mode, "--device=cpu", "--top-k=3", *options
        )
        return [target["ranking"] for target in found]

    expected = answers(sentences, "--threads=1")
    assert answers(sentences, "--threads=3", "--batch-tokens=1") == expected
    assert answers(sentences, "--batch-tokens=9999") == expected


def test_a_marked_word_with_one_sense_needs_no_model():
    annotator = Annotator(fit=False)
    decider = annotator.engine.decider
    before = decider.shortlist.runner.tokens, decider.escher.runner.tokens
    [sentence] = annotator.sentences([Sentence("s", ["river"], [Target("t", "river", "n", 0, 1)])])
    assert sentence.targets[0].confidence == 1
    assert (decider.shortlist.runner.tokens, decider.escher.runner.tokens) == before


@pytest.mark.parametrize(
    ("mode", "doubt", "read"),
    [("fast", 1, []), ("balanced", 0, []), ("balanced", 1, [2]), ("full", 0, [10])],
)
def test_the_mode_decides_what_escher_reads(annotator, mode, doubt, read):
    seen = []

    def escher(questions):
        seen.extend(len(question.senses) for question in questions)
        return np.hstack([np.arange(len(question.senses)) * 1e3 for question in questions])

    question = Question(["a", "bank"], 1, 2, wordnet().lookup("bank", "NOUN"))
    shortlist = annotator.engine.decider.shortlist
    settings = Settings(threshold=doubt, candidates=2)
    [chances] = Decider(settings, mode, escher, shortlist)([question])
    [alone] = Decider(settings, "fast", None, shortlist)([question])
    assert seen == read
    assert sum(chances) == pytest.approx(1)
    assert (np.argmax(chances) == np.argmax(alone)) == (not read)


def test_top_k_and_min_confidence():
    ranked = [t for t in targets(CORPUS, "--top-k", "99") if t["lemma"] == "bank"]
    chances = [choice["confidence"] for choice in ranked[0]["ranking"]]
    assert len(chances) == 10
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) == pytest.approx(1, abs=0.01)
    strict = {t["lemma"]: t for t in targets(CORPUS, "--min-confidence", "1")}
    assert strict["bank"]["skipped"] == "low confidence"
    assert "sense" not in strict["bank"]
    assert strict["river"]["sense"] == "river%1:17:00::"


@no_gpu
def test_cuda_never_falls_back_and_auto_says_what_it_chose():
    message = failure("annotate", CORPUS, "--device", "cuda")
    cause, _, cure = message.partition("cannot use cuda: ")[2].partition("; ")
    assert cure
    assert f"not CUDA: {cause}" in esc("annotate", CORPUS).stderr
    facts = json.loads(esc("info", "--json").stdout)
    assert facts["cpu"].startswith("works")
    assert cure in facts["cuda"]
    assert facts["licence"] == "Apache-2.0"


@no_gpu
def test_a_session_that_lands_on_the_cpu_is_refused_quietly(capfd):
    with pytest.raises(DeviceError):
        session.Session(Model().graph("escher", "escher", "cuda"), cuda=0)
    assert capfd.readouterr().out == ""


@pytest.mark.cuda
@pytest.mark.parametrize("mode", ["fast", "balanced", "full"])
def test_cuda_agrees_with_the_cpu(mode):
    on_cpu, on_gpu = (
        targets(EXAMPLES / "story.txt", "--mode", mode, "--device", d) for d in ("cpu", "cuda")
    )
    for ours, theirs in zip(on_cpu, on_gpu, strict=True):
        assert ours["confidence"] == pytest.approx(theirs["confidence"], abs=0.1)
        assert ours["sense"] == theirs["sense"] or ours["confidence"] < 0.6
    assert "on cuda:0 (float16)" in esc("annotate", CORPUS).stderr


def test_annotating_imports_no_torch_and_sends_no_telemetry():
    script = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY'); import esc_cli;"
        "list(esc_cli.Annotator().text('A bank.'));"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], {'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 set()\n"


@given(st.lists(st.lists(st.sampled_from([0.0, 0.2, 0.7]), min_size=1)), st.integers(1, 3))
def test_rankings_are_best_first_and_keep_the_order_of_ties(rows, most):
    questions = [Question([], 0, 1, range(len(row))) for row in rows]
    decision = Decision(Ragged.of(questions), np.concatenate([[], *rows]), [])
    expected = [tuple(sorted(enumerate(row), key=lambda one: -one[1])[:most]) for row in rows]
    assert decision.rankings(questions, most, [1] * len(rows)) == expected

import math
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from esc_cli.training.calibration import calibrated
from esc_cli.training.data.corpus import Corpus, load_corpus
from esc_cli.training.data.labels import Label
from esc_cli.training.data.spec import CorpusSpec
from esc_cli.training.origin import starting_point
from esc_cli.training.tasks.base import Setup
from esc_cli.training.tasks.escher import EscherStage, EscherTask, GlossNoise
from esc_cli.training.tasks.loss import choice_loss
from esc_cli.training.teachers import Library
from helpers import DATA, corpus, write

from esc_cli.engine.decision import Decider
from esc_cli.engine.question import Question
from esc_cli.engine.settings import Card, Settings
from esc_cli.errors import InputError
from esc_cli.inventory.base import Sense
from esc_cli.inventory.wordnet import wordnet

SENSES = [Sense(str(number), "word", "NOUN", f"gloss {number}") for number in range(200)]


def test_gloss_noise_is_poisson_many_by_frequency_and_never_the_targets_own():
    gold = SENSES + [SENSES[1]] * 9 + [SENSES[0]] * 50
    rng, noise = random.Random(0), GlossNoise(gold, mean=1.0)
    draws = [noise.draw(SENSES[:1], rng) for _ in range(20_000)]
    sizes, drawn = Counter(map(len, draws)), Counter(sense for draw in draws for sense in draw)
    for size in range(5):
        assert sizes[size] / len(draws) == pytest.approx(
            math.exp(-1) / math.factorial(size), abs=0.01
        )
    assert drawn[SENSES[0]] == 0
    assert drawn[SENSES[1]] / drawn.total() == pytest.approx(10 / 208, rel=0.1)


def task_of(here, encoder, *specs, **values):
    stage = EscherStage(encoder=str(encoder), corpora=specs, **values)
    corpora = [load_corpus(spec, here) for spec in specs]
    library = Library(here, torch.device("cpu"))
    return EscherTask(
        stage, Setup(*starting_point(stage, Card(), library), corpora, [], library, Path())
    )


def test_inventories_alternate_and_the_smaller_is_oversampled(here, encoders):
    tiny.write_task(here)
    write("small.data.xml", corpus("a bank/bank/NOUN"))
    write("small.gold.key.txt", "t0 bank%1:14:00::")
    specs = CorpusSpec(path="task", inventory="senses.tsv"), CorpusSpec(path="small")
    batches = task_of(here, encoders("bert"), *specs, alternate=True, batch_tokens=300).epoch(0)
    assert sum(map(len, batches[0::2])) == 90
    assert len(batches[1::2]) == len(batches[0::2]) > 5
    assert all(len(item.answer.prior) == 2 for batch in batches[0::2] for item in batch)
    assert all(len(item.answer.prior) > 2 for batch in batches[1::2] for item in batch)


def test_glosses_are_shuffled_anew_and_other_gold_senses_leave(here, encoders):
    write("c.data.xml", corpus("a lane/lane/NOUN", "a boat/boat/NOUN", "a crane/crane/NOUN"))
    write("c.gold.key.txt", "t2 crane%1:06:00:: crane%1:05:00::")
    task = task_of(here, encoders("bert"), CorpusSpec(path="c"))
    items = [task.epoch(number)[0][0] for number in range(30)]
    assert {len(item.answer.prior) for item in items} == {4}
    assert {item.answer.gold[0] for item in items} == {0, 1, 2, 3}
    assert task.epoch(7)[0][0].tokens == items[7].tokens


def test_the_prior_leaves_out_the_instances_own_label(here, encoders):
    write("c.data.xml", corpus("a lane/lane/NOUN"))
    write("c.gold.key.txt", "t0 lane%1:06:00::")
    [[item]] = task_of(here, encoders("bert"), CorpusSpec(path="c"), prior=1.0).epoch(0)
    assert len(set(item.answer.prior)) == 1


def test_shots_limits_and_held_out_texts(here):
    tiny.write_task(here)
    xml = Path("task.data.xml").read_text()
    write(
        "task.data.xml",
        xml.replace('<sentence id="s80">', '</text><text id="e"><sentence id="s80">'),
    )

    def labels(dev=False, **values):
        return load_corpus(
            CorpusSpec(path="task", inventory="senses.tsv", **values), here, dev
        ).labels()

    assert set(Counter(label.sense.id for label in labels(shots=3)).values()) == {3}
    assert [label.question for label in labels(limit=7)] == [
        label.question for label in labels(limit=7)
    ]
    assert len(labels(limit=7)) == 7
    assert (len(labels(hold_out_every=2)), len(labels(True, hold_out_every=2))) == (80, 10)


def overconfident(*sets):
    """A decider, and corpora of these sizes on which its logits are too large by these factors."""
    rng, logits, corpora = np.random.default_rng(0), [], []
    for size, factor in sets:
        labels = []
        for _ in range(size):
            logits.append(rng.normal(size=3) * 4)
            gold = int((logits[-1] / factor + rng.gumbel(size=3)).argmax())
            labels.append(Label(Question(["word"], 0, len(logits) - 1, SENSES[:3]), (gold,)))
        corpora.append(Corpus(CorpusSpec(), wordnet(), [labels]))
    return Decider(
        Settings(), "full", lambda asked: np.hstack([logits[one.stop] for one in asked])
    ), corpora


def test_calibration_finds_how_overconfident_a_model_is():
    settings = calibrated(*overconfident((3000, 4)))
    assert settings.unknown.escher.escher == pytest.approx(0.25, abs=0.03)


def test_a_small_development_set_counts_as_much_as_a_large_one():
    even = calibrated(*overconfident((1500, 1), (1500, 8))).unknown.escher.escher
    uneven = calibrated(*overconfident((3000, 1), (500, 8))).unknown.escher.escher
    assert uneven == pytest.approx(even, abs=0.05)


def test_held_out_labels_that_wordnets_counts_give_away_do_not_fit_the_prior():
    label = Label(Question(["bank"], 0, 1, wordnet().lookup("bank", "NOUN")), (0,))
    decider = Decider(Settings(), "full", lambda asked: np.zeros(10 * len(asked)))
    weights = [
        calibrated(decider, [Corpus(spec, wordnet(), [[label]] * 50)]).known.escher.prior
        for spec in (CorpusSpec(), CorpusSpec(hold_out_every=25))
    ]
    assert weights[0] > 1
    assert weights[1] == 0


def test_a_sense_is_surrounded_by_what_wordnet_links_to_it():
    dog = wordnet().lookup("dog", "NOUN")[0].concept
    canine, puppy = (
        wordnet().sense(key).concept for key in ("canine%1:05:00::", "puppy%1:05:00::")
    )
    above, everything = (set(wordnet().related(dog, relation)) for relation in ("above", "any"))
    assert canine in above
    assert puppy in everything - above
    assert above <= set(wordnet().related(dog, "near")) < everything


def test_a_word_of_a_definition_takes_the_sense_that_is_linked_to_it(monkeypatch):
    monkeypatch.setattr(type(wordnet()), "words", lambda self: [("puppy", "NOUN")])
    labels = load_corpus(CorpusSpec(source="glosses"), Path()).labels()
    found = {(one.question.words[one.question.first], one.sense.id) for one in labels}
    assert ("dog", "dog%1:05:00::") in found
    assert "young" not in dict(found)


def test_unlabelled_text_is_chosen_for_words_that_are_new(here):
    write("t.txt", "The bank is by the bank.\n\n" * 5 + "A crane lifts a heavy beam.\n")
    spec = CorpusSpec(path="t.txt", source="unlabelled", words=14)
    chosen = [" ".join(one[0].question.words) for one in load_corpus(spec, here).examples]
    assert chosen == ["The bank is by the bank .", "A crane lifts a heavy beam ."]


@pytest.mark.real_data
def test_one_shot_on_semcor_is_close_to_the_papers_33206():
    counts = load_corpus(CorpusSpec(path="train/semcor", shots=1), DATA).counts
    assert set(counts.values()) == {1}
    assert counts.total() == pytest.approx(33_206, rel=0.01)


RAW = "We sat on the bank.\r\n\r\nThe café and the bank gave up their plant.\n"
RIVER, FIRM, BUILDING = "bank%1:17:01::", "bank%1:14:00::", "bank%1:06:00::"


def standoff(here, *rows, **values):
    (here / "raw.txt").write_bytes(RAW.encode())
    write("raw.tsv", "".join(f"{row}\n" for row in rows))
    spec = CorpusSpec(path="raw.txt", standoff="raw.tsv", **values)
    return load_corpus(spec, here, passage_words=100)


def given(corpus):
    return [
        (
            " ".join(label.question.words[label.question.first : label.question.stop]),
            [label.question.senses[index].id for index in label.gold],
        )
        for label in corpus.labels()
        if label.given
    ]


def test_standoff_labels_are_placed_by_offset_and_keep_their_order(here):
    rows = (
        f"14\tbank\t{RIVER}",
        f"{RAW.rindex('bank')}\tbank\t{BUILDING} {FIRM}",
        f"{RAW.index('gave')}\tgave up\tgive_up%2:40:00::",
    )
    expected = [("bank", [RIVER]), ("bank", [BUILDING, FIRM]), ("gave up", ["give_up%2:40:00::"])]
    alone, among = standoff(here, *rows), standoff(here, *rows, source="unlabelled")
    assert given(alone) == given(among) == expected
    assert len(alone.labels()) == 3
    found = [label.question.senses[0].lemma for label in among.labels() if not label.given]
    assert "plant" in found and "bank" not in found


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (f"15\tbank\t{RIVER}", "the text has no 'bank' at 15"),
        (f"9999\tbank\t{RIVER}", "the text has no 'bank' at 9999"),
        (f"14\tbank\t{RIVER} plant%1:03:00::", "plant%1:03:00:: is no sense of this word"),
        ("14\tbank\tnonsense", "nonsense is no sense of this word"),
        (f"bank\t{RIVER}", "expected an offset"),
    ],
)
def test_a_standoff_file_of_another_text_is_refused(here, row, problem):
    with pytest.raises(InputError, match=f"raw.tsv.*2.*{problem}"):
        standoff(here, f"14\tbank\t{RIVER}", row)


def test_the_best_of_several_senses_counts_most_and_a_weight_is_kept(here, encoders):
    spec = standoff(here, f"14\tbank\t{BUILDING} {FIRM}", weight=2).spec
    task = task_of(here, encoders("bert"), spec)
    [labelled] = task.setup.corpora
    [label] = labelled.labels()
    answer = task.answer(labelled, label)
    assert answer.weight == 2
    logits = torch.zeros(2, len(label.question.senses))
    logits[0, label.gold[0]] = logits[1, label.gold[1]] = 3
    best, second = (choice_loss(row[None], [answer], with_prior=False) for row in logits)
    assert best < second < choice_loss(logits[:1] * 0, [answer], with_prior=False)


def test_the_examples_that_come_with_esc_are_read_without_a_prior(here):
    examples = load_corpus(CorpusSpec(source="examples", path="examples.jsonl.gz"), here)
    assert not examples.natural and not examples.counts
    assert len(examples.labels()) == len(examples.examples) > 17_000
    assert all(label.given and label.gold for label in examples.labels())

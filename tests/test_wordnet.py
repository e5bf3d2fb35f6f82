import pytest

from esc_cli.inventory.wordnet import wordnet


def ids(lemma, pos):
    return [sense.id for sense in wordnet().candidates(lemma, pos)]


@pytest.mark.parametrize(
    ("lemma", "pos", "expected"),
    [
        ("gorgeous", "ADJ", ["gorgeous%5:00:00:beautiful:00"]),
        ("glasses", "NOUN", ["glasses%1:06:00::"]),
        ("ice cream", "NOUN", ["ice_cream%1:13:00::"]),
        ("ice_cream", "NOUN", ["ice_cream%1:13:00::"]),
        ("selfie", "NOUN", []),
    ],
)
def test_candidates(lemma, pos, expected):
    assert ids(lemma, pos) == expected


def test_a_capitalised_lemma_has_lower_case_keys_that_exist():
    keys = ids("Earth", "NOUN")
    assert len(keys) == 7
    assert all(key == key.lower() == wordnet().sense(key).id for key in keys)
    assert "earth%1:17:02::" not in keys


@pytest.mark.parametrize("tag", ["noun", "NN", "NNS", "n", "PROPN"])
def test_tag_sets_agree(tag):
    assert ids("bank", tag) == ids("bank", "NOUN")


@pytest.mark.parametrize(
    ("key", "synset"), [("bank%1:14:00::", "08420278-n"), ("eat%2:34:00::", "01168468-v")]
)
def test_offsets_are_princetons(key, synset):
    assert wordnet().sense(key).synset == synset


def test_a_key_with_an_adjective_marker_is_read():
    sense = wordnet().sense("previous%5:00:00:preceding(a):00")
    assert sense.id == "previous%5:00:00:preceding:00"


def test_a_gloss_is_parted_from_its_examples():
    sense = wordnet().sense("bank%1:17:01::")
    assert sense.rank == 1
    assert '"' not in sense.gloss
    assert len(sense.examples) == 2

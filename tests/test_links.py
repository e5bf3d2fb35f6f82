import gzip
import hashlib

import pytest
from helpers import DATA

from esc_cli.inventory.wordnet import wordnet


def every_synset(link):
    senses = (sense for word in list(wordnet().words()) for sense in wordnet().lookup(*word))
    return {sense.synset: getattr(sense, link) for sense in senses}


def test_a_sense_carries_its_links():
    sense = wordnet().sense("bank%1:17:01::")
    assert (sense.synset, sense.nltk, sense.ili) == ("09213565-n", "bank.n.01", "i85041")


def test_all_names_are_nltks():
    """The digest is of `offset-pos name` for NLTK 3.10.4's `all_synsets()`, with s as a."""
    lines = "\n".join(f"{synset} {name}" for synset, name in sorted(every_synset("nltk").items()))
    assert hashlib.sha256(lines.encode()).hexdigest().startswith("99e50cec8c8b5aa5ac2e41b1fec0a352")


@pytest.mark.real_data
def test_all_ili_ids_are_the_published_ones():
    with gzip.open(DATA / "maps/wn30-ili-oewn-wikidata.tsv.gz", "rt") as file:
        rows = [line.split("\t") for line in file][1:]
    published = {row[0].replace("-s", "-a"): row[1] for row in rows}
    assert every_synset("ili") == published


@pytest.mark.parametrize(
    "name", ["car.n.01", "Auto.N.1", "02958343-n", "wn:02958343n", "i51496", " car.n.01 "]
)
def test_any_id_names_the_synset(name):
    lemmas = [sense.lemma for sense in wordnet().resolve(name)]
    assert lemmas == ["car", "auto", "automobile", "machine", "motorcar"]
    assert wordnet().sense_of(name, "Machine").id == "machine%1:06:01::"
    assert wordnet().sense_of(name, "bank") is None


def test_satellites_are_counted_among_themselves_or_among_adjectives():
    [full] = [sense for sense in wordnet().resolve("good.s.01") if sense.lemma == "good"]
    assert full.rank == 2
    assert full in wordnet().resolve("good.a.02")
    assert full in wordnet().resolve(full.synset.replace("-a", "-s"))


@pytest.mark.parametrize(
    "name", ["", "bank", "bank.n.00", "bank.n.11", "i0", "00000001-n", "i" * 9]
)
def test_an_id_of_nothing(name):
    assert wordnet().resolve(name) == ()


def test_kinds_reach_any_depth_and_instances():
    def concept(name):
        return wordnet().resolve(name)[0].concept

    animals = wordnet().kinds(concept("animal.n.01"))
    assert len(animals) == 4017
    assert {concept("animal.n.01"), concept("poodle.n.01"), concept("secretariat.n.02")} < animals
    assert concept("crane.n.04") not in animals

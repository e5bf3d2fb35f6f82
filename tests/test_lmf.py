import lzma

import pytest
from helpers import DATA, failure, targets, write

from esc_cli.errors import InputError
from esc_cli.inventory.opening import open_inventory

pytestmark = pytest.mark.usefixtures("here")


def resource(*lexicons):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<!DOCTYPE LexicalResource SYSTEM "http://127.0.0.1:9/schemas/WN-LMF-1.4.dtd">\n'
        '<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">\n'
        f"{''.join(lexicons)}</LexicalResource>\n"
    )


BASE = """<Lexicon id="x" label="X" language="en" email="x@example.org" license="x" version="2">
<LexicalEntry id="dog"><Lemma writtenForm="hot dog" partOfSpeech="n"/>
  <Sense id="dog-show" synset="x-show" n="2"><Count>3</Count></Sense>
  <Sense id="dog-food" synset="x-food" n="1"/>
</LexicalEntry>
<LexicalEntry id="frank"><Lemma writtenForm="frank" partOfSpeech="n"/>
  <Form writtenForm="frankies"/><Sense id="frank-food" synset="x-food"/></LexicalEntry>
<LexicalEntry id="meat"><Lemma writtenForm="meat" partOfSpeech="n"/>
  <Sense id="meat-1" synset="x-meat"/></LexicalEntry>
<LexicalEntry id="hi"><Lemma writtenForm="how do you do" partOfSpeech="t"/>
  <Sense id="hi-1" synset="x-hi"/></LexicalEntry>
<Synset id="x-show" ili="in" dc:subject="noun.person">
  <ILIDefinition>a <!-- sic -->show-off</ILIDefinition></Synset>
<Synset id="x-food" ili="FOOD" lexfile="noun.food" members="frank-food dog">
  <Definition>a sausage</Definition><Example>"a frank"</Example>
  <SynsetRelation relType="hypernym" target="x-meat"/></Synset>
<Synset id="x-meat" ili=""><Definition>flesh as food</Definition></Synset>
<Synset id="x-hi" ili="" partOfSpeech="t"><Definition>a greeting</Definition></Synset>
</Lexicon>
""".replace("FOOD", open_inventory(None).sense("hot_dog%1:13:01::").ili)

EXTENSION = """<LexiconExtension id="y" language="en" version="1"><Extends ref="x" version="2"/>
<ExternalLexicalEntry id="frank"><Sense id="frank-stamp" synset="y-stamp"/>
  <ExternalSense id="frank-food"><Example>two franks</Example></ExternalSense>
</ExternalLexicalEntry>
<LexicalEntry id="snag"><Lemma writtenForm="snag" partOfSpeech="n"/>
  <Sense id="snag-food" synset="x-food"/></LexicalEntry>
<ExternalSynset id="x-food"/>
<Synset id="y-stamp" ili=""><Definition>a mark on a letter</Definition></Synset>
</LexiconExtension>
"""


def ids(senses):
    return [sense.id for sense in senses]


def test_a_lexicon_is_read_as_its_dtd_says():
    inventory = open_inventory(write("wn.xml.xz", lzma.compress(resource(BASE).encode())))
    food, show = inventory.lookup("hot_dog", "NOUN")
    assert (food.id, food.synset, food.supersense) == ("dog-food", "x-food", "noun.food")
    assert (food.synonyms, food.examples) == (("frank", "hot_dog"), ("a frank",))
    assert (show.gloss, show.supersense, show.count) == ("a show-off", "noun.person", 3)
    assert (food.hypernym, inventory.kinds("x-meat")) == ("meat", {"x-meat", "x-food"})
    assert inventory.sense("hi-1") is None


def test_text_is_tagged_with_its_phrases_and_forms():
    text = write("in.txt", "We ate hot dogs and two frankies.")
    found = targets(text, "--inventory", write("wn.xml", resource(BASE)), "--mode", "fast")
    assert [(one["word"], one["sense"][:3]) for one in found] == [
        ("hot dogs", "dog"),
        ("frankies", "fra"),
    ]


def test_ili_ids_link_senses_to_wordnet():
    inventory = open_inventory(write("wn.xml", resource(BASE, EXTENSION)))
    dog, snag = inventory.sense("dog-food"), inventory.sense("snag-food")
    assert (dog.linked.id, dog.nltk) == ("hot_dog%1:13:01::", "frank.n.02")
    assert snag.linked.id == "frank%1:13:00::"
    assert inventory.sense("dog-show").linked is inventory.sense("dog-show").ili is None
    for name in ("x-food", dog.ili, "frank.n.02", dog.linked.synset):
        assert set(ids(inventory.resolve(name))) == {"dog-food", "frank-food", "snag-food"}
    assert inventory.sense_of("hot_dog%1:13:01::", "hot dog") is dog


def test_a_wordnet_adds_only_what_the_built_in_one_lacks():
    extended = open_inventory(None, write("wn.xml", resource(BASE))).lookup("hot_dog", "NOUN")
    assert ids(extended) == [*ids(open_inventory(None).lookup("hot_dog", "NOUN")), "dog-show"]


@pytest.mark.parametrize("parts", [[BASE + EXTENSION], [BASE, EXTENSION], [EXTENSION, BASE]])
def test_an_extension_loads_beside_its_base(parts):
    first, *others = (write(f"{n}.xml", resource(part)) for n, part in enumerate(parts))
    inventory = open_inventory(first, others)
    assert set(ids(inventory.lookup("frank", "NOUN"))) == {"frank-food", "frank-stamp"}
    assert inventory.sense("frank-food").examples == ("two franks", "a frank")
    assert inventory.sense("snag-food").gloss == "a sausage"


def test_english_words_take_no_senses_from_other_languages():
    dutch = """<Lexicon id="nl" language="nl"><LexicalEntry id="nl-frank">
    <Lemma writtenForm="frank" partOfSpeech="n"/><Sense id="nl-1" synset="nl-coin"/></LexicalEntry>
    <Synset id="nl-coin"><Definition>een munt</Definition></Synset></Lexicon>"""
    both = open_inventory(write("wn.xml", resource(dutch, BASE)))
    assert ids(both.lookup("frank", "NOUN")) == ["frank-food"]
    assert ids(open_inventory(write("nl.xml", resource(dutch))).lookup("frank", "NOUN")) == ["nl-1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (resource(EXTENSION), "wn.xml:5: this extends the lexicon x:2, and needs its entry frank"),
        (
            resource(BASE.replace('id="x-show"', 'id="y"')),
            "wn.xml:6: the file has no synset x-show",
        ),
        (resource(BASE.replace("meat-1", "dog-food")), "wn.xml:12: the id dog-food is used twice"),
        ("<TEI><entry/></TEI>", "wn.xml:1: an XML dictionary must be WN-LMF"),
    ],
    ids=range(4),
)
def test_what_is_missing_is_named(text, message):
    assert message in failure("senses", "frank", "--inventory", write("wn.xml", text))


@pytest.mark.real_data
def test_the_sample_files_of_the_wn_library():
    files = {path.stem.removeprefix("mini-lmf-"): path for path in (DATA / "lmf").glob("*.xml")}
    with pytest.raises(InputError, match="extends the lexicon test-en:1"):
        open_inventory(files["1.1"])
    extended = open_inventory(files["1.0"], files.pop("1.1"))
    assert len(extended.lookup("illustrate", "VERB")) == 2
    opened = {name: open_inventory(path) for name, path in files.items()}
    assert [sense.rank for sense in opened["1.4"].lookup("foo_bar", "NOUN")] == [1, 2, 3]
    assert opened["1.3"].sense("test-ws-baz-3").gloss == "one two three"
    assert opened["sense-member-order"].sense("test-01-foo-n").synonyms == ("bar", "foo")

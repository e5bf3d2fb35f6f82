"""The spaCy pipeline component `esc`."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from esc_cli.annotator import Annotator
from esc_cli.document import Analysis, Sentence
from esc_cli.text.sentences import sentence_starts

SPANS = "senses"
_FIELDS = ("sense", "sense_confidence", "synset", "gloss", "nltk", "ili")


class SenseTagger:
    """Uses the sentences, tags and lemmas of earlier components, and its own where they lack."""

    def __init__(self, annotator: Annotator) -> None:
        self.annotator = annotator
        for name in _FIELDS:
            if not Token.has_extension(name):
                Token.set_extension(name, default=None)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has to register the extensions too."""
        return SenseTagger, (self.annotator,)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        """The annotator batches by words, whatever `batch_size` is."""
        waiting: deque[Doc] = deque()

        def sentences() -> Iterator[Sentence]:
            for doc in docs:
                waiting.append(doc)
                doc.spans[SPANS] = []
                yield from self._sentences(doc)
                yield Sentence("", [], [])  # Marks the end of a document.

        for sentence in self.annotator.sentences(sentences()):
            if sentence.words:
                _store(sentence, waiting[0])
            else:
                yield waiting.popleft()

    def _sentences(self, doc: Doc) -> Iterator[Sentence]:
        tokens = [token for token in doc if not token.is_space]
        if not tokens:
            return
        if doc.has_annotation("SENT_START"):
            numbers = {token.i: number for number, part in enumerate(doc.sents) for token in part}
            starts = [
                i
                for i, token in enumerate(tokens)
                if not i or numbers[token.i] != numbers[tokens[i - 1].i]
            ]
        else:
            spans = [(token.idx, token.idx + len(token)) for token in tokens]
            starts = sentence_starts([token.text for token in tokens], spans)
        for first, stop in zip(starts, [*starts[1:], len(tokens)], strict=True):
            part = tokens[first:stop]
            sentence = Sentence("s", [t.text for t in part], [], "d", source=part, needs="targets")
            sentence.analysis = [Analysis(t.lemma_, t.pos_, t.tag_, t.dep_) for t in part]
            start = part[0].idx
            sentence.text = doc[part[0].i : part[-1].i + 1].text
            sentence.spans = [(t.idx - start, t.idx - start + len(t)) for t in part]
            sentence.starts_document = not first
            yield sentence


def _store(sentence: Sentence, doc: Doc) -> None:
    tokens = sentence.source
    assert isinstance(tokens, list)
    for target in sentence.targets:
        if entry := target.entry:
            span = Span(doc, tokens[target.first].i, tokens[target.stop - 1].i + 1, label=entry.id)
            doc.spans[SPANS].append(span)
            for token in span:
                values = (
                    entry.id,
                    target.confidence,
                    entry.synset,
                    entry.gloss,
                    entry.nltk,
                    entry.ili,
                )
                for name, value in zip(_FIELDS, values, strict=True):
                    token._.set(name, value)


@Language.factory(
    "esc",
    default_config={
        "model": None,
        "mode": None,
        "device": "auto",
        "inventory": None,
        "min_confidence": 0.0,
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    mode: Any,
    device: str,
    inventory: str | None,
    min_confidence: float,
) -> SenseTagger:
    return SenseTagger(
        Annotator(
            model,
            mode=mode,
            device=device,
            inventory=inventory,
            min_confidence=min_confidence,
            fit=False,
        )
    )

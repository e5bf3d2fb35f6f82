"""Running a recipe's stages, each into its own folder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import msgspec
import torch
from msgspec import structs
from safetensors.numpy import save

from esc_cli import wic
from esc_cli.engine import files
from esc_cli.engine.loading import load_engine, load_shortlist
from esc_cli.engine.model import Model
from esc_cli.errors import EscError
from esc_cli.io.atomic import remove_drafts

from . import workers
from .acceleration import compile_layers
from .bridge import Checkpoint, folder, reading
from .calibration import calibrated
from .data.corpus import Corpus, load_corpus
from .data.spec import CorpusSpec
from .data.tagged_corpus import read_tagged
from .finder.fitting import train_heads
from .loop import Loop
from .origin import averaged, starting_point, stored
from .recipe import ANY_STAGE, BundleStage, Recipe, Stage
from .tasks import TASKS
from .tasks.base import Setup, Training
from .tasks.labelled import f1
from .teachers import Library

_FREE_TO_CHANGE = "save_seconds max_minutes compile export precision checks score_own".split()
_OWN_SCORED = 1000


@dataclass
class Run:
    """A recipe, the folder of its data, and the folder of its results."""

    recipe: Recipe
    data: Path
    output: Path
    device: torch.device
    report: Callable[[str], None]

    def __post_init__(self) -> None:
        self.library = Library(self.output, self.device)

    def model_folder(self, name: str) -> Path:
        """The last stage's model is the run's."""
        last = name == list(self.recipe.stages)[-1]
        return self.output / "model" if last else self.output / name / "model"

    def run(self, names: Sequence[str] = ()) -> None:
        """Finish the named stages, or all."""
        for name in names:
            if name not in self.recipe.stages:
                raise EscError(f"no stage {name}; the recipe has {', '.join(self.recipe.stages)}")
        for name in names or self.recipe.stages:
            stage = self.recipe.stages[name]
            # A bundle has no checkpoint by which to tell whether it is up to date.
            due = isinstance(stage, BundleStage) or (
                (self.train(name, stage) or not self._is_exported(name, stage)) and stage.export
            )
            if due and workers.rank() == 0:
                self._export(name, stage)
            workers.from_first(None)

    def train(self, name: str, stage: Training) -> bool:
        """Bring a stage's checkpoint to its end; False if it was there already."""
        path = self.output / name / reading.CHECKPOINT
        saved = reading.read_checkpoint(path) if path.exists() else None
        earlier = (one for one in stage.sources() if one in self.recipe.stages)
        sources = {one: self._signature(one) for one in earlier}
        if saved:
            _refuse_changes(saved, stage, sources, path)
            if saved.training["progress"]["done"]:
                return False
        torch.manual_seed(stage.seed)
        corpora_words = self._passage_words(stage)
        corpora = self._corpora(stage.corpora, corpora_words, dev=False)
        for corpus in corpora:
            self._say(name, f"{corpus.name}: {corpus.size}")
        dev = self._corpora(stage.dev, corpora_words, dev=True)
        if stage.score_own and not dev:
            dev = [corpus.sample(_OWN_SCORED) for corpus in corpora]
        network, origin = starting_point(
            stage, self.recipe.card, self.library, saved.ranges if saved else None
        )
        setup = Setup(network.to(self.device), origin, corpora, dev, self.library, self.data)
        task = TASKS[type(stage)](stage, setup)
        path.parent.mkdir(parents=True, exist_ok=True)
        if workers.rank() == 0:
            remove_drafts(path)
        loop = Loop(task, path, lambda text: self._say(name, text), sources)
        if saved:
            loop.resume(saved)
        else:
            task.begin()
            if stage.start:
                loop.score()
        if stage.compile:
            compile_layers(network, origin.ranges)
        loop.run()
        return True

    def _passage_words(self, stage: Training) -> int:
        """An ESCHER cuts its own context from a passage, so its teachers can have their usual."""
        words = stage.encoding.passage_words
        if stage.start and stage.keeps_encoding:
            words = stored(stage.start, stage.network, self.library).encoding.passage_words
        others = [name for name in stage.sources() if name != stage.start]
        if stage.network == "escher":
            return max([words, *(self.library.decider(name).passage_words for name in others)])
        return words

    def _signature(self, name: str) -> str:
        if not (self.output / name).exists():
            raise EscError(f"stage {name} has not been run yet")
        return self.library.signature(name)

    def _is_exported(self, name: str, stage: Training) -> bool:
        if not (self.model_folder(name) / files.SETTINGS).exists():
            return False
        network = Model(self.model_folder(name)).network(stage.network)
        return stage.precision == (network.precision if stage.precision == "auto" else network.cpu)

    def _corpora(self, specs: Sequence[CorpusSpec], passage_words: int, dev: bool) -> list[Corpus]:
        return [load_corpus(spec, self.data, dev, passage_words) for spec in specs]

    def _export(self, name: str, stage: Stage) -> None:
        if isinstance(stage, BundleStage):
            parts = [
                averaged(stage.shortlist, "shortlist", self.library),
                stored(stage.escher, "escher", self.library),
            ]
        else:
            parts = [reading.read_checkpoint(self.output / name)]
        options = folder.ExportOptions(stage.precision, stage.checks)
        with folder.new_model_folder(self.model_folder(name)) as draft:
            folder.write_model(parts, draft, options, lambda text: self._say(name, text))
            model = Model(draft)
            if isinstance(stage, BundleStage):
                own, card = self.recipe.card, model.settings.card
                data = tuple(dict.fromkeys(card.training_data + own.training_data))
                card = structs.replace(card, name=stage.name or own.name, training_data=data)
                model.store(card=card, threshold=stage.threshold, candidates=stage.candidates)
                self._add_finder(name, stage, model)
            self._calibrate(name, stage, model, parts[0])
        self._say(name, f"wrote {self.model_folder(name)}")

    def _add_finder(self, name: str, stage: BundleStage, model: Model) -> None:
        if not stage.finder:
            return
        words = model.network("shortlist").encoding.passage_words
        marked = [spec for spec in stage.dev if spec.source == "corpus" and not spec.inventory]
        tagged, dev = (
            list(chain(*read_tagged(specs, self.data, dev, words, self.library.cache)))
            for specs, dev in ((stage.finder, False), (marked, True))
        )
        shortlists = {
            graph: load_shortlist(model, self.library.hardware, early=graph == "exit")
            for graph in model.network("shortlist").encoding.graphs()
        }
        arrays = train_heads(shortlists, tagged, dev, lambda text: self._say(name, text))
        (model.folder / files.FINDER).write_bytes(save(dict(arrays)))
        model.store(checksums=files.checksums_of(model.folder))

    def _calibrate(self, name: str, stage: Stage, model: Model, first: Checkpoint) -> None:
        if not stage.dev:
            return
        hardware = self.library.hardware
        decider = self.library.cached(load_engine(model, None, hardware).decider, model)
        if isinstance(stage, BundleStage) and stage.shipped:
            decider.shipped = self.library.shortlist(stage.shipped)
        dev = self._corpora(stage.dev, decider.passage_words, dev=True)
        labelled = [corpus for corpus in dev if corpus.examples]
        if labelled:
            decider.settings = calibrated(decider, labelled)
            if "exit" in first.encoding.graphs():
                early = load_engine(model, "fast", hardware).decider
                early.settings = decider.settings
                decider.settings = calibrated(early, labelled)
            model.store(known=decider.settings.known, unknown=decider.settings.unknown)
            scores = (f"{one.name} {f1(decider, one.labels()):.1f}" for one in labelled)
            self._say(name, f"calibrated: {', '.join(scores)}")
        if decider.shortlist and (pairs := [pair for corpus in dev for pair in corpus.pairs]):
            cosines = wic.similarities(decider.shortlist, pairs)
            threshold = wic.best_threshold(cosines, [pair.same for pair in pairs])
            model.store(wic_threshold=round(threshold, 4))

    def _say(self, name: str, text: str) -> None:
        if workers.rank() == 0:
            self.report(f"{name}: {text}")


def _refuse_changes(
    saved: Checkpoint, stage: Training, sources: dict[str, str], path: Path
) -> None:
    before = msgspec.convert(saved.training["stage"], ANY_STAGE)
    for key in stage.__struct_fields__:
        if key not in _FREE_TO_CHANGE and getattr(before, key, None) != getattr(stage, key):
            cure = "restore it, or choose another -o"
            raise EscError(f"{path} was begun with another `{key}`; {cure}")
    for name, signature in saved.training.get("sources", {}).items():
        if sources.get(name) != signature:
            cure = f"delete {path.parent} to train it again"
            raise EscError(f"{path} was begun before stage {name} was last trained; {cure}")

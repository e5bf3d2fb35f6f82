"""Running a recipe's stages, each into its own folder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import torch
from msgspec import structs

from esc_cli import wic
from esc_cli.engine.decision import Decider
from esc_cli.engine.loading import Hardware, load_engine
from esc_cli.engine.model import SETTINGS, Model
from esc_cli.engine.settings import Settings
from esc_cli.errors import EscError
from esc_cli.io.atomic import remove_drafts

from . import workers
from .bridge import Checkpoint, folder, networks, reading
from .calibration import calibrated
from .corpus import load_corpus
from .escher_task import EscherTask
from .loop import Loop
from .origin import averaged, starting_point, stored
from .recipe import (
    BundleStage,
    EscherStage,
    Recipe,
    SensesStage,
    ShortlistStage,
    Stage,
    TrainingStage,
)
from .senses_task import SensesTask
from .shortlist_task import ShortlistTask
from .task import Setup, Task

_FREE_TO_CHANGE = ("save_seconds", "precision", "checks")


@dataclass
class Run:
    """A recipe, the folder of its data, and the folder of its results."""

    recipe: Recipe
    data: Path
    output: Path
    device: torch.device
    report: Callable[[str], None]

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
            changed = isinstance(stage, BundleStage) or self.train(name, stage)
            if workers.rank() == 0 and (
                changed or not (self.model_folder(name) / SETTINGS).exists()
            ):
                self._export(name, stage)
            workers.from_first(None)

    def train(self, name: str, stage: TrainingStage) -> bool:
        """Bring a stage's checkpoint to its end; False if it was there already."""
        path = self.output / name / reading.CHECKPOINT
        saved = reading.read_checkpoint(path) if path.exists() else None
        if saved:
            _refuse_other_settings(saved, stage, path)
            if saved.training["progress"]["done"]:
                return False
        corpora = [load_corpus(spec, self.data) for spec in stage.corpora]
        dev = [load_corpus(spec, self.data, dev=True) for spec in stage.dev]
        for corpus in corpora:
            size = (
                f"{len(corpus.pairs):,} pairs"
                if corpus.pairs
                else f"{len(corpus.labels()):,} ambiguous targets"
            )
            self._say(name, f"{corpus.name}: {size}")
        torch.manual_seed(stage.seed)
        network, origin = starting_point(stage, self.recipe.card, self.output)
        task = _task(stage, Setup(network.to(self.device), origin, corpora, dev, self._decider))
        path.parent.mkdir(parents=True, exist_ok=True)
        if workers.rank() == 0:
            remove_drafts(path)
        loop = Loop(task, path, lambda text: self._say(name, text))
        if saved:
            loop.resume(saved)
        else:
            task.begin()
        loop.run()
        return True

    def _export(self, name: str, stage: Stage) -> None:
        if isinstance(stage, BundleStage):
            parts = [
                averaged(stage.shortlist, "shortlist", self.output),
                stored(stage.escher, "escher", self.output),
            ]
        else:
            parts = [reading.read_checkpoint(self.output / name)]
        options = folder.ExportOptions(stage.precision, stage.checks)
        with folder.new_model_folder(self.model_folder(name)) as draft:
            folder.write_model(parts, draft, options, lambda text: self._say(name, text))
            model = Model(draft)
            if isinstance(stage, BundleStage):
                card = structs.replace(model.settings.card, name=self.recipe.card.name)
                model.store(card=card, doubt=stage.doubt, rivals=stage.rivals)
            self._calibrate(name, stage, model)
        self._say(name, f"wrote {self.model_folder(name)}")

    def _calibrate(self, name: str, stage: Stage, model: Model) -> None:
        dev = [load_corpus(spec, self.data, dev=True) for spec in stage.dev]
        decider = self._exported(model)
        if labelled := [corpus for corpus in dev if corpus.examples]:
            settings = calibrated(decider, labelled)
            model.store(known=settings.known, unknown=settings.unknown)
        if decider.shortlist and (pairs := [pair for corpus in dev for pair in corpus.pairs]):
            cosines = wic.similarities(decider.shortlist, pairs)
            model.store(
                wic_threshold=round(wic.best_threshold(cosines, [p.same for p in pairs]), 4)
            )

    def _exported(self, model: Model) -> Decider:
        return load_engine(model, None, Hardware("cpu", torch.get_num_threads())).decider

    def _decider(self, name: str) -> Decider:
        """A stage of this run, a model folder or `shipped`. On a GPU, torch runs a lone network."""
        ours = self.model_folder(name) if name in self.recipe.stages else name
        model = Model(None if ours == "shipped" else ours)
        settings: Settings = model.settings
        if self.device.type == "cpu" or (settings.escher and settings.shortlist):
            return self._exported(model)
        checkpoint = stored(name, "escher" if settings.escher else "shortlist", self.output)
        return networks.decider(
            checkpoint, networks.rebuild(checkpoint).to(self.device).runner(), settings
        )

    def _say(self, name: str, text: str) -> None:
        if workers.rank() == 0:
            self.report(f"{name}: {text}")


def _task(stage: TrainingStage, setup: Setup) -> Task[Any]:
    if isinstance(stage, EscherStage):
        return EscherTask(stage, setup)
    if isinstance(stage, SensesStage):
        return SensesTask(stage, setup)
    if isinstance(stage, ShortlistStage):
        return ShortlistTask(stage, setup)
    from .contrastive_task import ContrastiveTask

    return ContrastiveTask(stage, setup)


def _refuse_other_settings(saved: Checkpoint, stage: TrainingStage, path: Path) -> None:
    before = msgspec.convert(saved.training["stage"], TrainingStage)
    for key in stage.__struct_fields__:
        if key not in _FREE_TO_CHANGE and getattr(before, key, None) != getattr(stage, key):
            cure = "restore it, or choose another -o"
            raise EscError(f"{path} was begun with another `{key}`; {cure}")

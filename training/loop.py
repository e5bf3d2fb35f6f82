"""The training loop: seeded, validated, saved as it goes, and resumable."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import torch

from esc_cli.errors import EscError

from . import workers
from .acceleration import half_type
from .bridge import Checkpoint
from .tasks.base import Task

_REPORT_SECONDS = 60
_MOST_SKIPPED = 20
"""Updates in a row whose gradient is not finite."""


@dataclass
class Progress:
    epoch: int = 0
    batch: int = 0
    updates: int = 0
    seconds: float = 0.0
    best: float = -1.0
    since_best: int = 0
    done: bool = False


class Loop:
    """Runs a task, keeping its checkpoint at `path`."""

    def __init__(
        self, task: Task[Any], path: Path, report: Callable[[str], None], sources: dict[str, str]
    ) -> None:
        """`sources` has the signature of each stage or model that this one learns from."""
        self.task, self.stage, self.path, self.report = task, task.stage, path, report
        self.optimizers = task.optimizers()
        self.progress = Progress()
        self.best: Checkpoint | None = None
        self._rates = [[group["lr"] for group in one.param_groups] for one in self.optimizers]
        self.sources = sources
        self._half = half_type(task.network.device) if self.stage.half_precision else None
        self._scaler = torch.GradScaler("cuda", enabled=self._half == torch.float16)
        self._skipped = 0

    def resume(self, saved: Checkpoint) -> None:
        state = saved.training
        self.task.model.load_state_dict(state["model"], strict=not saved.base)
        for optimizer, stored in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(stored)
        self.progress = Progress(**state["progress"])
        if self.stage.patience and self.progress.best >= 0:
            self.best = saved
        self.report(f"resuming after update {self.progress.updates}")

    def run(self) -> None:
        stage, progress = self.stage, self.progress
        saved = reported = time.monotonic()
        losses: list[float] = []
        while not progress.done:
            batches = self.task.epoch(progress.epoch)
            if not batches:
                raise EscError("the recipe leaves nothing to train on")
            ticked = time.monotonic()
            step = stage.accumulate * workers.count()
            while progress.batch < len(batches) and not progress.done:
                ours = [
                    batches[(progress.batch + index) % len(batches)]
                    for index in range(workers.rank(), step, workers.count())
                ]
                before = self._elapsed(len(batches))
                progress.batch += step
                progress.updates += 1
                elapsed = self._elapsed(len(batches))
                losses.append(self._update(ours, self._rate_factor(before, elapsed)))
                progress.done = elapsed >= 1
                if progress.done or self._validation_due(len(batches)):
                    self._validate()
                now = time.monotonic()
                progress.seconds, ticked = workers.from_first(progress.seconds + now - ticked), now
                if now - reported > _REPORT_SECONDS or progress.done:
                    mean = sum(losses) / len(losses)
                    self.report(f"{elapsed:.1%}, update {progress.updates}, loss {mean:.4f}")
                    reported, losses = now, []
                if now - saved > stage.save_seconds or progress.done:
                    self._save()
                    saved = time.monotonic()
            progress.epoch, progress.batch = progress.epoch + 1, 0

    def _validation_due(self, batches: int) -> bool:
        if self.stage.validate_every:
            return self.progress.updates % self.stage.validate_every == 0
        return bool(self.stage.patience) and self.progress.batch >= batches

    def _rate_factor(self, elapsed: float, after: float) -> float:
        """For the update that takes the run from `elapsed` to `after`; never zero."""
        warm_up, fall = self.stage.warm_up, 1 - self.stage.final_rate
        if warm_up >= 1:
            return min(1, self.progress.updates / (warm_up + 1)) * (1 - fall * elapsed)
        if elapsed < warm_up:
            return min(1, after / warm_up)
        return 1 - fall * (elapsed - warm_up) / (1 - warm_up)

    def _elapsed(self, batches: int) -> float:
        progress, stage = self.progress, self.stage
        by_epochs = (progress.epoch + min(1, progress.batch / batches)) / stage.epochs
        by_updates = progress.updates / (stage.max_updates or math.inf)
        by_time = progress.seconds / 60 / (stage.max_minutes or math.inf)
        return min(1.0, max(by_epochs, by_updates, by_time))

    def _update(self, batches: list[list[Any]], factor: float) -> float:
        stage, model, updates = self.stage, self.task.model, self.progress.updates
        model.train(stage.dropout)
        # Seeding each update gives a resumed run the same dropout as an unbroken one.
        torch.manual_seed(hash((stage.seed, updates, workers.rank())) % 2**32)
        total = 0.0
        for batch in batches:
            with torch.autocast(self.task.network.device.type, self._half, bool(self._half)):
                loss = self.task.loss(batch) / len(batches)
            self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
            total += loss.item()
        workers.average_gradients(model)

        for optimizer, rates in zip(self.optimizers, self._rates, strict=True):
            self._scaler.unscale_(optimizer)
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * factor
        dense = [w for w in model.parameters() if w.grad is not None and not w.grad.is_sparse]
        sound = torch.nn.utils.clip_grad_norm_(dense, stage.clip).isfinite()
        self._skipped = 0 if sound else self._skipped + 1
        if self._skipped > _MOST_SKIPPED:
            raise EscError(f"the gradient is not finite at update {updates}; lower learning_rate")
        with torch.sparse.check_sparse_tensor_invariants(False):  # type: ignore[no-untyped-call]
            for optimizer in self.optimizers if sound else ():
                self._scaler.step(optimizer)
        self._scaler.update()
        model.zero_grad()
        return total

    def score(self) -> float | None:
        """Report the scores, if there are any, and give their mean."""
        self.task.model.eval()
        scores = self.task.validate() if workers.rank() == 0 else {}
        if not (scores := workers.from_first(scores)):
            return None
        mean = sum(scores.values()) / len(scores)
        each = ", ".join(f"{name} {score:.1f}" for name, score in scores.items())
        name = "development score" if self.stage.dev else "score on its training data"
        updates = self.progress.updates
        title = f"update {updates}, {name}" if updates else f"{name} before training"
        self.report(f"{title} {mean:.1f} ({each})")
        return mean

    def _validate(self) -> None:
        progress = self.progress
        if (mean := self.score()) is None:
            return
        progress.since_best = 0 if mean > progress.best else progress.since_best + 1
        progress.best = max(progress.best, mean)
        if self.stage.patience:
            progress.done |= progress.since_best >= self.stage.patience
            if progress.since_best == 0:
                now = self.task.checkpoint()
                weights, space = (
                    {k: v.clone() for k, v in d.items()} for d in (now.weights, now.space)
                )
                self.best = replace(now, weights=weights, space=space)

    def _trained(self) -> dict[str, torch.Tensor]:
        """All of the task's weights but a stock encoder's."""
        own = {f"network.{name}" for name in self.task.network.own_weights()}
        every = self.task.model.state_dict().items()
        return {k: v for k, v in every if k in own or not k.startswith("network.")}

    def _save(self) -> None:
        if workers.rank():
            return
        state = {
            "stage": msgspec.to_builtins(self.stage),
            "progress": asdict(self.progress),
            "optimizers": [] if self.progress.done else [o.state_dict() for o in self.optimizers],
            "model": {} if self.progress.done and self.best else self._trained(),
            "sources": self.sources,
        }
        replace(self.best or self.task.checkpoint(), training=state).save(self.path)

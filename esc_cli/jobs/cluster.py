"""A folder job on a Ray cluster: one model an actor, one file or share of a file a task."""

from __future__ import annotations

import logging
import os
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import ray
import ray.data

from esc_cli.errors import EscError
from esc_cli.jobs.folder import Folder
from esc_cli.jobs.plan import Work
from esc_cli.jobs.run import Report, conclude
from esc_cli.jobs.spec import Spec
from esc_cli.jobs.tally import Outcome, Tally
from esc_cli.pipeline.pool import Pool

_RETRIES = 3
_LOCK_SECONDS = 120
"""On a network file system, a dead worker's lock can outlive it for a while."""


class _Worker:
    def __init__(self, output: Path, spec: Spec) -> None:
        self.output, self.spec = output, spec
        self.folder: Folder | None = None

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        work, tally = pickle.loads(row["work"]), Tally()
        try:
            self.folder = self.folder or Folder(self.output, self.spec, Pool(self.spec.annotator()))
            [outcome] = self.folder.annotate([work], tally, _LOCK_SECONDS)
        except (EscError, OSError) as error:
            outcome = Outcome(work.name, "failed", f"{work.source.path}: {error}")
        return {"result": pickle.dumps((outcome, tally))}


def run_on_ray(
    spec: Spec, works: Sequence[Work], output: Path, actors: int, report: Report
) -> None:
    """Joins a cluster but never starts one, which would open ports and query cloud metadata."""
    address = os.environ.get("RAY_ADDRESS", "auto")
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except ConnectionError:
        cure = "start one with `ray start --head`, or set RAY_ADDRESS"
        raise EscError(f"found no Ray cluster; {cure}") from None
    try:
        resources = ray.cluster_resources()
        gpus = int(spec.device != "cpu" and resources.get("GPU", 0) > 0)
        if spec.device.startswith("cuda") and not gpus:
            raise EscError("the Ray cluster has no GPU; use --device cpu")
        threads = spec.threads or 1
        if actors * threads > resources.get("CPU", 0) or actors * gpus > resources.get("GPU", 0):
            raise EscError(f"the Ray cluster is too small for {actors} actors; lower --ray")
        # Ray shows each actor one GPU. Only `auto` may settle for the CPU if that does not work.
        spec = replace(
            spec, device=spec.device.partition(":")[0] if gpus else "cpu", threads=threads
        )
        spec = replace(spec, model=_absolute(spec.model), inventory=_absolute(spec.inventory))
        spec = replace(spec, add_senses=tuple(map(os.path.abspath, spec.add_senses)))
        spec = replace(spec, corrections=_absolute(spec.corrections))
        tally = Tally()
        outcomes = _outcomes(spec, works, output.resolve(), actors, gpus, tally)
        conclude(outcomes, lambda: tally.summary(f"{actors} Ray actors on {spec.device}"), report)
    except ray.exceptions.RayError as error:
        raise EscError(
            f"Ray gave up: {str(error).strip().splitlines()[0]}; run again to go on"
        ) from None
    finally:
        ray.shutdown()


def _outcomes(
    spec: Spec, works: Sequence[Work], output: Path, actors: int, gpus: int, tally: Tally
) -> Iterator[Outcome]:
    if not works:
        return
    ray.data.DataContext.get_current().enable_progress_bars = False
    sources = (work.source._replace(path=os.path.abspath(work.source.path)) for work in works)
    rows = [
        {"work": pickle.dumps(work._replace(source=source))}
        for work, source in zip(works, sources, strict=True)
    ]
    results: Any = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
        _Worker,
        fn_constructor_args=(output, spec),
        compute=ray.data.ActorPoolStrategy(size=actors, max_tasks_in_flight_per_actor=1),
        num_cpus=spec.threads,
        num_gpus=gpus,
        max_restarts=_RETRIES,
        max_task_retries=_RETRIES,
    )
    for row in results.iter_rows():
        outcome, counted = pickle.loads(row["result"])
        tally.add(counted)
        yield outcome


def _absolute(name: str | None) -> str | None:
    return os.path.abspath(name) if name and os.path.exists(name) else name

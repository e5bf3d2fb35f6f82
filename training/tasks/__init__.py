"""The kinds of training stage. Each is one file with its settings, and a line of this table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .base import Setup, Task, Training
from .contrastive import ContrastiveStage, ContrastiveTask
from .distil import DistilStage, DistilTask
from .escher import EscherStage, EscherTask
from .senses import SensesStage, SensesTask
from .shortlist import ShortlistStage, ShortlistTask

TASKS: dict[type[Training], Callable[[Any, Setup], Task[Any]]] = {
    ContrastiveStage: ContrastiveTask,
    DistilStage: DistilTask,
    EscherStage: EscherTask,
    SensesStage: SensesTask,
    ShortlistStage: ShortlistTask,
}

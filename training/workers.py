"""Training in several processes, as `torchrun` and `accelerate launch` start them."""

from __future__ import annotations

import datetime
import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import distributed, nn

from esc_cli.errors import DeviceError

T = TypeVar("T")


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def rank() -> int:
    return int(os.environ.get("RANK", "0")) if count() > 1 else 0


@contextmanager
def joined(name: str, threads: int | None) -> Iterator[torch.device]:
    """This process's device, within its group if there is one."""
    if threads:
        torch.set_num_threads(threads)
    if "," in name:
        raise DeviceError("training takes one GPU a process; start several with torchrun")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name != "cpu" and not torch.cuda.is_available():
        raise DeviceError("torch finds no usable GPU; install its CUDA build, or use --device cpu")
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', '0')}" if name == "cuda" else name)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if count() == 1:
        yield device
        return
    # Optimisers import this. Imported later, it would hold the group in its default arguments, and
    # the group's threads, still running at exit, would now and then abort a finished run.
    importlib.import_module("torch.distributed.nn")
    # The others wait while the first process validates and exports.
    backend = "nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=datetime.timedelta(hours=6))
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def average_gradients(model: nn.Module) -> None:
    """Once an update, not once a batch as `DistributedDataParallel` would."""
    for weight in model.parameters() if count() > 1 else ():
        if weight.grad is not None:
            sparse, total = weight.grad.is_sparse, weight.grad.to_dense() / count()
            distributed.all_reduce(total)
            weight.grad = total.to_sparse(1) if sparse else total


def from_first(value: T) -> T:
    """The first process's value, for which the others wait."""
    box = [value]
    if count() > 1:
        distributed.broadcast_object_list(box)
    return box[0]

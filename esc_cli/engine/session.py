"""ONNX Runtime, which no other module imports."""

from __future__ import annotations

import os
import re
from typing import Any

import numpy as np

from esc_cli.engine.batching import Batch, Outputs
from esc_cli.engine.cuda import driver_problem, libraries_cure
from esc_cli.engine.files import WEIGHTS, Graph
from esc_cli.errors import DeviceError, ModelError, OutOfMemoryError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as native

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(4)
# `preload_dlls` prints its troubles to stdout, where the results go. Other threads still may.
onnxruntime.print = lambda *_, **__: None

VERSION: str = onnxruntime.__version__

_CUDA = "CUDAExecutionProvider"
_SLOW_FUSIONS = ["SkipLayerNormFusion"]
"""A graph that gains by this fusion already has it."""
_FAILURES: tuple[type[Exception], ...] = (
    *(one for one in vars(native).values() if isinstance(one, type) and issubclass(one, Exception)),
    RuntimeError,
    MemoryError,
)
_NO_MEMORY = re.compile(
    r"Available memory of|Failed to allocate|out of memory|ALLOC_FAILED|bad[_ ]alloc", re.I
)
_NO_KERNEL = re.compile(r"no kernel image|NoKernelImage|ARCH_MISMATCH", re.I)
_NO_LIBRARY = re.compile(r"cudnn|cublas|cannot open shared object|LoadLibrary", re.I)

_LAST = np.array([0, 1])
_CUDA_MAJOR = int((getattr(onnxruntime, "cuda_version", None) or "0").partition(".")[0])
_CUTLASS_ATTENTION = 2
"""The one fused kernel that all GPUs have, and that builds no plan for each shape."""


def cuda_problem(index: int) -> str | None:
    """What keeps GPU `index` from use, with the cure, as far as can be seen without a model."""
    if _CUDA not in onnxruntime.get_available_providers():
        return (
            "this onnxruntime has no CUDA provider; on Linux or x86-64 Windows, run: "
            "pip uninstall -y onnxruntime && pip install --force-reinstall onnxruntime-gpu"
        )
    return driver_problem(index, _CUDA_MAJOR)


class Session:
    """A `Network` that runs a graph on the CPU, or on GPU `cuda` and nowhere else."""

    def __init__(self, graph: Graph, cuda: int | None = None) -> None:
        options, self._on_gpu = self.options(), cuda is not None
        # ONNX Runtime would refuse a file that is a link, as those in Hugging Face's cache are.
        options.add_external_initializers_from_files_in_memory(
            [WEIGHTS], [graph.weights], [len(graph.weights)]
        )
        providers: list[Any] = ["CPUExecutionProvider"]
        if cuda is not None:
            onnxruntime.preload_dlls()
            settings = {"device_id": cuda, "use_tf32": 0, "sdpa_kernel": _CUTLASS_ATTENTION}
            providers.insert(0, (_CUDA, settings))
        try:
            self._session = onnxruntime.InferenceSession(
                graph.model,
                options,
                providers,
                enable_fallback=0,
                disabled_optimizers=_SLOW_FUSIONS,
            )
        except _FAILURES as error:
            kind = DeviceError if self._on_gpu else ModelError
            raise self._known(error) or kind(f"cannot load {graph.path}: {_gist(error)}") from None
        if self._on_gpu and _CUDA not in self._session.get_providers():
            raise DeviceError(f"CUDA's libraries did not load; {libraries_cure(_CUDA_MAJOR)}")
        self._inputs = [value.name for value in self._session.get_inputs()]
        self._outputs = [value.name for value in self._session.get_outputs()]

    def options(self) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # It would keep a plan for each shape ever seen.
        return options

    def __call__(self, batch: Batch) -> Outputs:
        values = self._values(batch)
        try:
            results = self._session.run(None, {key: values[key] for key in self._inputs})
        except _FAILURES as error:
            unknown = DeviceError(f"the model failed to run: {_gist(error)}")
            raise self._known(error) or unknown from None
        return dict(zip(self._outputs, results, strict=True))

    def _values(self, batch: Batch) -> dict[str, Any]:
        (rows, width), spans = batch.ids.shape, batch.spans
        values: dict[str, Any] = {
            **batch._asdict(),
            "positions": np.arange(width, dtype=np.int32),
            "firsts": spans[:, :2].copy(),
            "lasts": spans[:, ::2] - _LAST,
            "sizes": (spans[:, 2:] - spans[:, 1:2]).astype(np.float32),
        }
        if "mask" in self._inputs:
            values["mask"] = (values["positions"] < batch.lengths[:, None]).astype(np.int32)
        if self._on_gpu:  # The form in which CUTLASS takes padding.
            starts = np.arange(rows + 1, dtype=np.int32) * width
            values["lengths"] = np.concatenate([batch.lengths, starts, starts])
        return values

    def _known(self, error: BaseException) -> DeviceError | None:
        """A failure that has a cure."""
        if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
            cure = "free some, or choose another with --device"
            return OutOfMemoryError(f"the device has too little free memory; {cure}")
        if self._on_gpu and _NO_KERNEL.search(str(error)):
            cure = "use --device cpu, or a build of onnxruntime-gpu for it"
            return DeviceError(f"onnxruntime {VERSION} has no code for this GPU; {cure}")
        if self._on_gpu and _NO_LIBRARY.search(str(error)):
            return DeviceError(f"CUDA's libraries did not load; {libraries_cure(_CUDA_MAJOR)}")
        return None


def _gist(error: BaseException) -> str:
    return " ".join(str(error).split())[-300:]

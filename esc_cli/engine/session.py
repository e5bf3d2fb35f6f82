"""ONNX Runtime, which no other module imports."""

from __future__ import annotations

import contextlib
import ctypes
import io
import os
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

from esc_cli.engine.batching import Batch, Floats
from esc_cli.errors import DeviceError, ModelError, OutOfMemoryError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at import.

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as native

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(4)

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
_LIBRARIES_CURE = 'install CUDA 13 and cuDNN 9 by running, in a clone of esc: pip install ".[cuda]"'


def cuda_problem(index: int) -> str | None:
    """What keeps GPU `index` from use, with the cure, as far as can be seen without a model."""
    if _CUDA not in onnxruntime.get_available_providers():
        return (
            "this onnxruntime has no CUDA provider; on x86-64 Linux or Windows, run: "
            "pip uninstall -y onnxruntime && pip install --force-reinstall onnxruntime-gpu"
        )
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA driver was found; install one of version 580 or later"
    count, version = ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) or not count.value:
        return "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"
    if index >= count.value:
        return f"there is no GPU {index}; choose one from cuda:0 to cuda:{count.value - 1}"
    driver.cuDriverGetVersion(ctypes.byref(version))
    if version.value < 13000:
        return "the NVIDIA driver is too old for CUDA 13; install one of version 580 or later"
    return None


class Session:
    """A `Network` that runs a graph on the CPU, or on GPU `cuda` and nowhere else."""

    def __init__(self, path: Path, cuda: int | None = None) -> None:
        options = self.options()
        providers: list[Any] = ["CPUExecutionProvider"]
        # ONNX Runtime prints its troubles to stdout, where the results go.
        with contextlib.redirect_stdout(io.StringIO()):
            if cuda is not None:
                if problem := cuda_problem(cuda):
                    raise DeviceError(problem)
                onnxruntime.preload_dlls()
                providers.insert(0, (_CUDA, {"device_id": cuda, "use_tf32": 0}))
            try:
                self._session = onnxruntime.InferenceSession(
                    path, options, providers, enable_fallback=0, disabled_optimizers=_SLOW_FUSIONS
                )
            except _FAILURES as error:
                kind = ModelError if cuda is None else DeviceError
                raise kind(f"cannot load {path}: {_gist(error)}") from None
        if cuda is not None and _CUDA not in self._session.get_providers():
            raise DeviceError(f"CUDA's libraries did not load; {_LIBRARIES_CURE}")
        self._inputs = [value.name for value in self._session.get_inputs()]

    def options(self) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # It would keep a plan for each shape ever seen.
        return options

    def __call__(self, batch: Batch) -> Floats:
        positions = np.arange(batch.ids.shape[1], dtype=np.int32)
        values = {**batch._asdict(), "positions": positions}
        if "mask" in self._inputs:
            values["mask"] = (positions < batch.lengths[:, None]).astype(np.int32)
        try:
            states: Floats = self._session.run(None, {key: values[key] for key in self._inputs})[0]
        except _FAILURES as error:
            if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
                raise OutOfMemoryError(
                    "the device has too little free memory for one input"
                ) from None
            raise DeviceError(f"the model failed to run: {_gist(error)}") from None
        return states


def _gist(error: BaseException) -> str:
    return " ".join(str(error).split())[-300:]

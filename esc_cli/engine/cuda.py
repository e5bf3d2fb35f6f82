"""What keeps a GPU from use, in words that give the cure."""

from __future__ import annotations

import ctypes
import sys

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76
_OLDEST_DRIVER = {12: 525, 13: 580}
_CUDA_12 = 'in a clone of esc, run: pip install ".[cuda12]"'


def libraries_cure(built_for: int) -> str:
    extra = "cuda12" if built_for == 12 else "cuda"
    return (
        f"install CUDA {built_for} and cuDNN 9 by running, in a clone of esc: "
        f'pip install ".[{extra}]"'
    )


def driver_problem(index: int, built_for: int) -> str | None:
    """`built_for` is the major version of CUDA that ONNX Runtime needs."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA driver was found; install one of version 525 or later"
    count, version = ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) or not count.value:
        return "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"
    if index >= count.value:
        return f"there is no GPU {index}; choose one from cuda:0 to cuda:{count.value - 1}"
    driver.cuDriverGetVersion(ctypes.byref(version))
    if (offered := version.value // 1000) < built_for:
        newer = f"install one of version {_OLDEST_DRIVER.get(built_for, 'a later')} or later"
        cure = _CUDA_12 if offered == 12 else newer
        return f"the NVIDIA driver is for CUDA {offered}, and this build needs {built_for}; {cure}"
    major, minor = ctypes.c_int(), ctypes.c_int()
    driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, index)
    driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, index)
    if built_for > 12 and (major.value, minor.value) < (7, 5):
        return (
            f"CUDA {built_for} does not run on this GPU (sm{major.value}{minor.value}); {_CUDA_12}"
        )
    return None

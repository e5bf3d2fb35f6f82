"""One file of weights that all graphs of a folder point into."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]

_ALIGNMENT = 64
_INLINE_BYTES = 64


class Store:
    """Writes each distinct array once, however many graphs and names use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offsets: dict[bytes, int] = {}

    def tensor(self, name: str, array: Array) -> TensorProto:
        if array.nbytes <= _INLINE_BYTES:
            return numpy_helper.from_array(array, name)
        data = np.ascontiguousarray(array).data
        digest = hashlib.sha256(data).digest()
        if digest not in self._offsets:
            with self.path.open("ab") as file:
                file.write(bytes(-file.tell() % _ALIGNMENT))
                self._offsets[digest] = file.tell()
                file.write(data)
        tensor = TensorProto(name=name, dims=array.shape, data_location=TensorProto.EXTERNAL)
        tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        place = {
            "location": self.path.name,
            "offset": self._offsets[digest],
            "length": array.nbytes,
        }
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return tensor


def stored_array(tensor: TensorProto, weights: Array) -> Array:
    """The array that `Store.tensor` was given, from the content of its file."""
    if tensor.data_location != TensorProto.EXTERNAL:
        return numpy_helper.to_array(tensor)
    place = {entry.key: entry.value for entry in tensor.external_data}
    data = weights[int(place["offset"]) :][: int(place["length"])]
    return (
        np.array(data).view(helper.tensor_dtype_to_np_dtype(tensor.data_type)).reshape(tensor.dims)
    )

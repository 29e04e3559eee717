"""Many texts as one UTF-8 buffer, which compiled code reads without Python strings."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Texts(NamedTuple):
    """Text ``i`` is ``data[offsets[i]:offsets[i + 1]]``."""

    data: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Texts":
        return cls.from_arrow(pa.array(strings, pa.large_string()))

    @classmethod
    def from_arrow(cls, array: pa.LargeStringArray) -> "Texts":
        """View an Arrow array without copying it. Nulls become empty texts."""
        if array.null_count:
            array = array.fill_null("")
        _, offsets, data = array.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
        return cls(np.frombuffer(data or b"", np.uint8), bounds).slice(0, len(array))

    @classmethod
    def join(cls, parts: Sequence["Texts"]) -> "Texts":
        shifts = np.cumsum([0, *(len(part.data) for part in parts)])
        starts = [part.offsets[:-1] + shift for part, shift in zip(parts, shifts, strict=False)]
        data = np.concatenate([part.data for part in parts])
        return cls(data, np.concatenate([*starts, shifts[-1:]]))

    @property
    def n_texts(self) -> int:
        return len(self.offsets) - 1

    def slice(self, start: int, stop: int) -> "Texts":
        bounds = self.offsets[start : stop + 1]
        return Texts(self.data[bounds[0] : bounds[-1]], bounds - bounds[0])

    def pieces(self, n_bytes: int) -> list["Texts"]:
        """Runs of whole texts, of about so many bytes each. There is at least one."""
        cuts = np.searchsorted(self.offsets, np.arange(0, len(self.data), n_bytes))
        cuts = np.unique([0, *cuts, self.n_texts])
        return list(map(self.slice, cuts[:-1], cuts[1:])) or [self]

    def to_arrow(self) -> pa.LargeStringArray:
        buffers = pa.py_buffer(self.offsets), pa.py_buffer(self.data)
        return pa.LargeStringArray.from_buffers(self.n_texts, *buffers)

"""Between Arrow and NumPy arrays.

PyArrow's own conversions import pandas if it is installed, which takes longer than reading most files.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from moiety.core.arrays import Array
from moiety.io._lines import parse_integers

# Unlike Arrow's default allocator, this one gives memory back once a file has been read.
MEMORY = pa.system_memory_pool()
_MANY_EDGES = 1 << 20


def release_memory(n_edges: int) -> None:
    """After a large read, have the allocators give back what the parsed blocks used."""
    if n_edges >= _MANY_EDGES:
        MEMORY.release_unused()
        pa.default_memory_pool().release_unused()


def to_numpy(array: Any, dtype: type[np.generic]) -> Array:
    """View numbers without nulls."""
    return np.frombuffer(array.buffers()[1] or b"", dtype)[array.offset : array.offset + len(array)]


def from_numpy(values: Array) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def from_texts(texts: list[str]) -> Any:
    joined = "".join(texts).encode()
    lengths = map(len, texts if joined.isascii() else map(str.encode, texts))
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(lengths, np.int64, len(texts)), out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined)]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def text_buffers(texts: Any) -> tuple[Array, Array]:
    """View strings without nulls as their offsets and their bytes."""
    _, offsets, content = texts.buffers()
    rows = slice(texts.offset, texts.offset + len(texts) + 1)
    return np.frombuffer(offsets, np.int32)[rows], np.frombuffer(content or b"", np.uint8)


def as_integers(texts: Any) -> Array | None:
    """Return strings as integers if nothing is lost that way."""
    return parse_integers(*text_buffers(texts))

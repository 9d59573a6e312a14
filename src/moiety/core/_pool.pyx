"""Scratch memory owned by a Python object, so that an error or Ctrl-C leaks nothing."""

cimport cython
from libc.stdlib cimport free, realloc
from libc.string cimport memset

from moiety.core._shims cimport allocate

cdef enum:
    GROWTH = 32


@cython.final
cdef class Pool:
    def __dealloc__(self):
        self.release(0)
        free(self.blocks)

    cdef void* take(self, Py_ssize_t count, size_t item_size) except NULL nogil:
        cdef void* block = NULL
        cdef void** blocks = self.blocks
        if self.n_blocks % GROWTH == 0:
            blocks = <void**>realloc(blocks, (self.n_blocks + GROWTH) * sizeof(void*))
        if blocks != NULL:
            self.blocks = blocks
            block = allocate(count * item_size)
        if block == NULL:
            with gil:
                raise MemoryError(f"could not allocate {count * item_size:,} bytes")
        self.blocks[self.n_blocks] = block
        self.n_blocks += 1
        return block

    cdef void* zeros(self, Py_ssize_t count, size_t item_size) except NULL nogil:
        return memset(self.take(count, item_size), 0, count * item_size)

    cdef void release(self, Py_ssize_t n_kept) noexcept nogil:
        """Free all but the first `n_kept` blocks."""
        while self.n_blocks > n_kept:
            self.n_blocks -= 1
            free(self.blocks[self.n_blocks])

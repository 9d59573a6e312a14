"""Numbers text names in order of first appearance, batch by batch.

PyArrow's dictionary encoding takes all the batches in one call, which cannot be interrupted, and it waits
on a cache miss for each name. Here a group of look-ups is in flight at once.
"""

cimport cython
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy, memset

from moiety.core._random cimport draw
from moiety.core._shims cimport allocate, prefetch
from moiety.core._types cimport node_t

import numpy as np

cdef enum:
    GROUP = 32
    PLACE_BITS = 40  # a slot holds an entry's place in the store, below the top bits of its hash


# The store holds entries, each followed by its text and padded to whole words. Word 0 is unused.
cdef struct Entry:
    node_t number
    int32_t length


cdef struct Name:
    const unsigned char* text
    int32_t length
    uint64_t hash


cdef inline Name _name(const unsigned char* text, int32_t length) noexcept nogil:
    cdef uint64_t word = 0, hash = length
    cdef Py_ssize_t i
    if length < 8:
        for i in range(length):
            word = word << 8 | text[i]
    else:
        for i in range((length - 1) // 8):
            memcpy(&word, text + 8 * i, 8)
            hash = draw(hash, word)
        memcpy(&word, text + length - 8, 8)
    return Name(text, length, draw(hash, word))


cdef inline size_t _n_words(size_t length) noexcept nogil:
    return 1 + (length + 7) // 8


cdef inline size_t _place(uint64_t slot) noexcept nogil:
    return slot & ((<uint64_t>1 << PLACE_BITS) - 1)


@cython.final
cdef class NameTable:
    cdef uint64_t* slots
    cdef size_t n_slots
    cdef Entry* store
    cdef size_t n_words, capacity
    cdef Py_ssize_t n_names

    def __cinit__(self):
        self.n_words = 1

    def __dealloc__(self):
        free(self.slots)
        free(self.store)

    def number(self, const int32_t[::1] source_offsets, const unsigned char[::1] source_text,
               const int32_t[::1] target_offsets, const unsigned char[::1] target_text):
        """Return two Arrow columns of names, none empty, as an (m, 2) array of numbers."""
        cdef Py_ssize_t i, row, size, first = 0, n = source_offsets.shape[0] - 1
        cdef Name[GROUP] names
        ends = np.empty((n, 2), np.int32)
        cdef node_t[::1] out = ends.reshape(-1)
        self._reserve(2 * n, source_text.shape[0] + target_text.shape[0])
        with nogil:
            while first < 2 * n:
                size = min(<Py_ssize_t>GROUP, 2 * n - first)
                for i in range(size // 2):
                    row = first // 2 + i
                    names[2 * i] = _row(&source_offsets[row], &source_text[0])
                    names[2 * i + 1] = _row(&target_offsets[row], &target_text[0])
                for i in range(size):
                    prefetch(&self.slots[names[i].hash & (self.n_slots - 1)])
                for i in range(size):
                    row = _place(self.slots[names[i].hash & (self.n_slots - 1)])
                    prefetch(self.store + row)
                    prefetch(self.store + row + _n_words(names[i].length) - 1)
                for i in range(size):
                    out[first + i] = self._number(&names[i])
                first += size
        return ends

    def names(self):
        cdef size_t place = 1
        names = []
        while place < self.n_words:
            names.append((<const char*>(self.store + place + 1))[:self.store[place].length].decode())
            place += _n_words(self.store[place].length)
        return names

    cdef inline uint64_t* _find(self, const Name* name) noexcept nogil:
        cdef size_t i = name.hash & (self.n_slots - 1)
        cdef const Entry* entry
        while self.slots[i]:
            entry = self.store + _place(self.slots[i])
            if (self.slots[i] ^ name.hash) >> PLACE_BITS == 0 and entry.length == name.length:
                if not memcmp(entry + 1, name.text, name.length):
                    break
            i = (i + 1) & (self.n_slots - 1)
        return &self.slots[i]

    cdef inline node_t _number(self, const Name* name) noexcept nogil:
        cdef uint64_t* slot = self._find(name)
        if slot[0] == 0:
            slot[0] = name.hash >> PLACE_BITS << PLACE_BITS | self.n_words
            self.store[self.n_words] = Entry(<node_t>self.n_names, name.length)
            memcpy(self.store + self.n_words + 1, name.text, name.length)
            self.n_words += _n_words(name.length)
            self.n_names += 1
        return self.store[_place(slot[0])].number

    cdef int _reserve(self, size_t n_names, size_t n_bytes) except -1:
        """Make room for this many new names."""
        cdef size_t place = 1, n_slots = self.n_slots if self.n_slots else 64
        cdef size_t needed = self.n_words + 2 * n_names + n_bytes // 8
        cdef void* block
        cdef Name name
        if needed > self.capacity:
            block = realloc(self.store, 2 * needed * sizeof(Entry))
            if block == NULL:
                raise MemoryError()
            self.store, self.capacity = <Entry*>block, 2 * needed
        while n_slots < 2 * (self.n_names + n_names):
            n_slots *= 2
        if n_slots == self.n_slots:
            return 0
        block = allocate(n_slots * sizeof(uint64_t))
        if block == NULL:
            raise MemoryError()
        free(self.slots)
        self.slots, self.n_slots = <uint64_t*>block, n_slots
        with nogil:
            memset(block, 0, n_slots * sizeof(uint64_t))
            while place < self.n_words:
                name = _name(<const unsigned char*>(self.store + place + 1), self.store[place].length)
                self._find(&name)[0] = name.hash >> PLACE_BITS << PLACE_BITS | place
                place += _n_words(name.length)
        return 0


cdef inline Name _row(const int32_t* offsets, const unsigned char* text) noexcept nogil:
    return _name(text + offsets[0], offsets[1] - offsets[0])

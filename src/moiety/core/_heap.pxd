# A priority queue of items below some bound, least key first, whose keys can change.
# Each node has four children: they share a cache line, and the least is found without a branch.
from libc.math cimport INFINITY
from libc.string cimport memset

from moiety.core._pool cimport Pool
from moiety.core._types cimport node_t


cdef struct Heap:
    Py_ssize_t n
    double* keys  # infinite from n on. The least is keys[0]
    node_t* items
    node_t* places  # by item; -1 if it is not queued


cdef inline int make_heap(Heap* heap, Py_ssize_t n_items, Pool pool) except -1 nogil:
    cdef Py_ssize_t i
    heap.n = 0
    heap.keys = <double*>pool.take(n_items + 4, sizeof(double))
    heap.items = <node_t*>pool.take(n_items, sizeof(node_t))
    heap.places = <node_t*>memset(pool.take(n_items, sizeof(node_t)), 255, n_items * sizeof(node_t))
    for i in range(n_items + 4):
        heap.keys[i] = INFINITY
    return 0


cdef inline void _put(Heap* heap, Py_ssize_t place, node_t item, double key) noexcept nogil:
    heap.keys[place] = key
    heap.items[place] = item
    heap.places[item] = <node_t>place


cdef inline void _rise(Heap* heap, Py_ssize_t place, node_t item, double key) noexcept nogil:
    while place and key < heap.keys[(place - 1) >> 2]:
        _put(heap, place, heap.items[(place - 1) >> 2], heap.keys[(place - 1) >> 2])
        place = (place - 1) >> 2
    _put(heap, place, item, key)


cdef inline void _sink(Heap* heap, Py_ssize_t place, node_t item, double key) noexcept nogil:
    cdef const double* keys = heap.keys
    cdef Py_ssize_t left, right, child = 4 * place + 1
    while child < heap.n:
        left = child + (keys[child + 1] < keys[child])
        right = child + 2 + (keys[child + 3] < keys[child + 2])
        child = left + ((right - left) & -<Py_ssize_t>(keys[right] < keys[left]))
        if keys[child] >= key:
            break
        _put(heap, place, heap.items[child], keys[child])
        place, child = child, 4 * child + 1
    _put(heap, place, item, key)


cdef inline void lower_key(Heap* heap, node_t item, double key) noexcept nogil:
    """Queue an item, or lower its key. A higher key is ignored."""
    if heap.places[item] < 0:
        heap.n += 1
        _rise(heap, heap.n - 1, item, key)
    elif key < heap.keys[heap.places[item]]:
        _rise(heap, heap.places[item], item, key)


cdef inline void set_key(Heap* heap, node_t item, double key) noexcept nogil:
    if heap.places[item] >= 0 and key > heap.keys[heap.places[item]]:
        _sink(heap, heap.places[item], item, key)
    else:
        lower_key(heap, item, key)


cdef inline node_t pop_least(Heap* heap) noexcept nogil:
    cdef node_t least = heap.items[0]
    cdef double last_key = heap.keys[heap.n - 1]
    heap.n -= 1
    heap.keys[heap.n] = INFINITY
    if heap.n:
        _sink(heap, 0, heap.items[heap.n], last_key)
    heap.places[least] = -1
    return least

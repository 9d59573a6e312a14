"""The canonical numbering of communities."""

from moiety.core._pool cimport Pool
from moiety.core._types cimport edge_t, node_t

import numpy as np


def number_by_size(node_t[::1] labels):
    """Renumber labels in [0, n) in place, by falling size and then by first node. Return the sizes."""
    cdef Pool pool = Pool()
    cdef Py_ssize_t i, n = labels.shape[0]
    cdef node_t label, size, n_ids = 0, n_communities = 0, largest = 0, place = 0
    with nogil:
        for i in range(n):
            n_ids = max(n_ids, labels[i] + 1)
    cdef node_t* counts = <node_t*>pool.zeros(n_ids, sizeof(node_t))
    cdef node_t* in_order = <node_t*>pool.take(<Py_ssize_t>n_ids + 1, sizeof(node_t))
    with nogil:
        for i in range(n):
            label = labels[i]
            in_order[n_communities] = label
            n_communities += counts[label] == 0
            counts[label] += 1
        for i in range(n_ids):
            largest = max(largest, counts[i])
    cdef node_t* next_of_size = <node_t*>pool.zeros(<Py_ssize_t>largest + 1, sizeof(node_t))
    sizes = np.empty(n_communities, np.int64)
    cdef edge_t[::1] sizes_view = sizes
    with nogil:
        for i in range(n_communities):
            next_of_size[counts[in_order[i]]] += 1
        for size in range(largest, 0, -1):
            next_of_size[size], place = place, place + next_of_size[size]
        for i in range(n_communities):
            size = counts[in_order[i]]
            sizes_view[next_of_size[size]] = size
            counts[in_order[i]] = next_of_size[size]
            next_of_size[size] += 1
        for i in range(n):
            labels[i] = counts[labels[i]]
    return sizes

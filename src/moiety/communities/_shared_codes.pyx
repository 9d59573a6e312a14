"""Memory: the states of one physical node that lie in one module share a codeword, which shortens the code.

Each physical node has a small hash table of its flow in each module. Nodes with one state never share, and
are left out.
"""

cimport cython
from libc.math cimport NAN, isnan
from libc.stdint cimport uint32_t

from moiety.core._tally cimport add_to_tally, close_tally, is_in_tally, open_tally

cdef enum:
    SAMPLED_SLOTS = 16


cdef struct Table:
    Share* slots
    uint32_t mask


cdef inline Table _table(SharedCodes codes, node_t physical) noexcept nogil:
    cdef edge_t first = codes.table_starts[physical]
    return Table(codes.tables + first, <uint32_t>(codes.table_starts[physical + 1] - first - 1))


cdef inline uint32_t _home_slot(Table table, node_t module) noexcept nogil:
    cdef uint32_t bits = <uint32_t>module * 0x9E3779B1U
    return (bits ^ bits >> 16) & table.mask


cdef inline Share* _find(Table table, node_t module) noexcept nogil:
    cdef uint32_t slot = _home_slot(table, module)
    while table.slots[slot].owner >= 0 and table.slots[slot].owner != module:
        slot = (slot + 1) & table.mask
    return &table.slots[slot]


cdef inline void _add(Table table, node_t module, double flow) noexcept nogil:
    cdef Share* share = _find(table, module)
    share[0] = Share(module, share.n_units + 1, share.flow + flow)


cdef void _remove(Table table, node_t module, double flow) noexcept nogil:
    cdef Share* share = _find(table, module)
    cdef uint32_t slot, hole = <uint32_t>(share - table.slots)
    share[0] = Share(module, share.n_units - 1, share.flow - flow)
    if share.n_units:
        return
    # Later entries of the probe run move up, so that the table needs no tombstones.
    slot = (hole + 1) & table.mask
    while table.slots[slot].owner >= 0:
        if (slot - _home_slot(table, table.slots[slot].owner)) & table.mask >= (slot - hole) & table.mask:
            table.slots[hole], hole = table.slots[slot], slot
        slot = (slot + 1) & table.mask
    table.slots[hole] = Share(-1, 0, 0)


cdef inline double _joint_saving(double a, double b) noexcept nogil:
    return plogp(a + b) - plogp(a) - plogp(b)


@cython.final
cdef class SharedCodes:
    def __cinit__(self, const node_t[::1] physical, node_t n_physical, const double[::1] flows):
        self.physical, self.n_physical, self.flows, self.pool = physical, n_physical, flows, Pool()

    cdef int enter_level(self, const node_t* unit_of_node, node_t n_units) except -1 nogil:
        cdef Py_ssize_t node, i, unit, first, place = 0, n = self.physical.shape[0]
        cdef edge_t size, n_slots = 0
        cdef node_t physical
        self.pool.release(0)
        self.n_units = n_units
        cdef edge_t* starts = <edge_t*>self.pool.zeros(<Py_ssize_t>n_units + 2, sizeof(edge_t))
        cdef edge_t* n_holders = <edge_t*>self.pool.zeros(<Py_ssize_t>self.n_physical + 1, sizeof(edge_t))
        cdef edge_t* last_place = <edge_t*>self.pool.zeros(self.n_physical, sizeof(edge_t))
        cdef Share* shares = <Share*>self.pool.take(n, sizeof(Share))
        for node in range(n):
            starts[unit_of_node[node] + 2] += 1
        for unit in range(n_units):
            starts[unit + 2] += starts[unit + 1]
        for node in range(n):
            shares[starts[unit_of_node[node] + 1]] = Share(self.physical[node], 1, self.flows[node])
            starts[unit_of_node[node] + 1] += 1
        # Merge each unit's states of one physical node. Places in `last_place` count from 1.
        i = 0
        for unit in range(n_units):
            first = place
            while i < starts[unit + 1]:
                physical = shares[i].owner
                if last_place[physical] > first:
                    shares[last_place[physical] - 1].flow += shares[i].flow
                else:
                    shares[place] = shares[i]
                    place += 1
                    last_place[physical] = place
                    n_holders[physical] += 1
                i += 1
            starts[unit + 1] = place
        i = place = 0
        for unit in range(n_units):
            while i < starts[unit + 1]:
                shares[place] = shares[i]
                place += n_holders[shares[i].owner] > 1
                i += 1
            starts[unit + 1] = place
        for physical in range(self.n_physical + 1):
            size = 4 if n_holders[physical] > 1 else 0
            while 0 < size < 2 * n_holders[physical]:
                size *= 2
            n_holders[physical], n_slots = n_slots, n_slots + size
        self.unit_starts, self.of_unit, self.table_starts = starts, shares, n_holders
        self.tables = <Share*>self.pool.take(n_slots, sizeof(Share))
        return 0

    cdef void adopt(self, const node_t* labels) noexcept nogil:
        cdef edge_t i
        cdef node_t unit
        for i in range(self.table_starts[self.n_physical]):
            self.tables[i] = Share(-1, 0, 0)
        for unit in range(self.n_units):
            for i in range(self.unit_starts[unit], self.unit_starts[unit + 1]):
                _add(_table(self, self.of_unit[i].owner), labels[unit], self.of_unit[i].flow)

    cdef double saving(self, node_t unit, node_t module, bint is_inside) noexcept nogil:
        """Return what the unit saves by sharing codewords with the module's other units."""
        cdef const Share* found
        cdef double flow, total = 0
        cdef edge_t i
        for i in range(self.unit_starts[unit], self.unit_starts[unit + 1]):
            found, flow = _find(_table(self, self.of_unit[i].owner), module), self.of_unit[i].flow
            if found.n_units > is_inside:
                total += _joint_saving(found.flow - is_inside * flow, flow)
        return total

    cdef int tally_savings(self, node_t unit, node_t home, const Tally* links, Tally* out) noexcept nogil:
        """Tally `saving` for the linked modules, in their order, and then perhaps for one without a link."""
        cdef node_t unlinked = self._likeliest_module(unit, home)
        cdef edge_t i, j
        cdef const Share* found
        cdef Table table
        cdef double flow, own
        cdef bint scans
        if open_tally(out, links.n + 1, self.n_units) < 0:
            return -1
        for j in range(links.n):
            add_to_tally(out, links.keys[j], 0)
        if unlinked >= 0:
            add_to_tally(out, unlinked, 0)
        for i in range(self.unit_starts[unit], self.unit_starts[unit + 1]):
            table, flow, own = _table(self, self.of_unit[i].owner), self.of_unit[i].flow, NAN
            scans = table.mask < out.n
            for j in range(<edge_t>table.mask + 1 if scans else out.n):
                found = &table.slots[j] if scans else _find(table, links.keys[j] if j < links.n else unlinked)
                if found.owner >= 0 and (not scans or is_in_tally(out, found.owner)):
                    own = plogp(flow) if isnan(own) else own
                    add_to_tally(out, found.owner, plogp(found.flow + flow) - plogp(found.flow) - own)
        close_tally(out)
        return 0

    cdef node_t _likeliest_module(self, node_t unit, node_t home) noexcept nogil:
        """Return a module that holds much of the unit's heaviest physical node, or -1."""
        cdef edge_t i, heaviest = self.unit_starts[unit]
        cdef node_t module = -1
        cdef double flow, most = 0
        cdef const Share* share
        if heaviest == self.unit_starts[unit + 1]:
            return -1
        for i in range(heaviest, self.unit_starts[unit + 1]):
            heaviest = i if self.of_unit[i].flow > self.of_unit[heaviest].flow else heaviest
        cdef Table table = _table(self, self.of_unit[heaviest].owner)
        for i in range(min(table.mask + 1, <uint32_t>SAMPLED_SLOTS)):
            share = &table.slots[(unit + i) & table.mask]
            flow = share.flow * (share.owner != home)
            module += (share.owner - module) * (flow > most)
            most = max(most, flow)
        return module

    cdef void move(self, node_t unit, node_t home, node_t target) noexcept nogil:
        cdef edge_t i
        for i in range(self.unit_starts[unit], self.unit_starts[unit + 1]):
            _remove(_table(self, self.of_unit[i].owner), home, self.of_unit[i].flow)
            _add(_table(self, self.of_unit[i].owner), target, self.of_unit[i].flow)

    cdef double total(self) noexcept nogil:
        """Return the saving of the whole partition, up to a constant for each level."""
        cdef double total = 0
        cdef edge_t i
        for i in range(self.table_starts[self.n_physical]):
            total += plogp(self.tables[i].flow)
        return total

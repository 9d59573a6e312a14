"""Merges and moves that shorten the description of a degree-corrected block model (Peixoto, 2014 and 2017).

A unit is a node or a group of nodes. Its row counts, by column, its edges to each other unit, then its arcs
from each other unit if the graph is directed, then its nodes of each degree. Each such count c takes log c!
off the description, so one loop serves all three kinds of column.

Merges read sparse rows, so they can start from single nodes. Moves need the dense matrix of blocks. Both try
only the few candidates that short random walks find: one step finds the groups that a unit links to, and
two steps those that link as it does. A batch of units chooses its moves in parallel against a frozen
matrix, and then each move is priced again and made, in order.
"""

cimport cython
from libc.math cimport INFINITY, M_LN2, fabs, lgamma, log, sqrt
from libc.stdint cimport INT32_MIN, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from moiety.core._groups cimport Groups, first_group
from moiety.core._pool cimport Pool
from moiety.core._random cimport below, draw, uniform
from moiety.core._rows cimport Csr, Rows
from moiety.core._shims cimport prefetch
from moiety.core._tally cimport Tallies, Tally, add_to_tally, close_tally, open_tally
from moiety.core._team cimport Team, n_pieces
from moiety.core._types cimport edge_t, node_t

import numpy as np

include "_block_counts.pxi"

ctypedef int32_t count_t

cdef enum:
    TASK_UNITS = 32
    TASK_MEMBERS = 512
    MOST_CANDIDATES = 64
    MOVE_WALKS = 3
    BATCHES = 8
    LEAST_BATCH = 256
    MOST_BATCH = 1 << 16
    LONG_ROW = 256


cdef struct Mass:
    count_t size
    count_t leaving  # without direction, all edge ends
    count_t entering  # without direction, 0
    count_t inside  # edges within the unit, which its row leaves out


cdef struct Cell:
    node_t column
    count_t count


cdef struct Row:
    edge_t first
    node_t length
    count_t n_links  # the sum of its counts of edges
    Mass mass


cdef struct Level:
    node_t n
    node_t n_link_columns
    node_t n_columns
    bint directed
    Row* rows
    Cell* cells
    count_t* reach  # by cell, the row's count of edges so far; NULL if the first n_links cells have one each


cdef struct Candidates:
    int n
    node_t[MOST_CANDIDATES + 1] items


cdef inline Mass _plus(Mass a, Mass b, count_t between, int sign) noexcept nogil:
    return Mass(a.size + sign * b.size, a.leaving + sign * b.leaving, a.entering + sign * b.entering,
                a.inside + sign * (b.inside + between))


cdef inline double _placing_cost(Mass mass, bint directed) noexcept nogil:
    """The cost of dealing out a block's edge ends, less what its inner edges save."""
    cdef double cost = log_factorial(mass.leaving) - log_factorial(mass.inside)
    if directed:
        # The orders of a block's nodes cancel between the partition and one sequence of degrees, not two.
        return cost + log_factorial(mass.entering) + log_factorial(mass.size)
    return cost - M_LN2 * mass.inside


cdef inline double _degree_cost(Mass mass) noexcept nogil:
    """The cost of a block's histogram of degrees. It never falls as the block grows."""
    return log_partitions(mass.leaving, mass.size) + log_partitions(mass.entering, mass.size)


cdef inline double _mass_cost(Mass mass, bint directed) noexcept nogil:
    return _placing_cost(mass, directed) + _degree_cost(mass)


cdef inline node_t _step(const Level* level, node_t u, uint32_t bits) noexcept nogil:
    """Follow a random edge of a unit, either way. A unit without one stays."""
    cdef const Row* row = &level.rows[u]
    if row.n_links == 0:
        return u
    cdef count_t link = (<uint64_t>bits * row.n_links) >> 32
    cdef edge_t half, place = row.first, length = row.length
    if level.reach == NULL:
        place += link
    else:
        while length > 1:
            half = length >> 1
            place += half * (level.reach[place + half - 1] <= link)
            length -= half
    cdef node_t column = level.cells[place].column
    return column - level.n * (column >= level.n)


cdef inline void _walk(const Level* level, node_t u, int n_walks, uint64_t key,
                       node_t* reached) noexcept nogil:
    """List where each walk is after one step, and then after two. In step, their cache misses overlap."""
    cdef int i
    for i in range(n_walks):
        reached[i] = _step(level, u, <uint32_t>draw(key, i))
        prefetch(&level.rows[reached[i]])
    for i in range(n_walks):
        reached[n_walks + i] = _step(level, reached[i], draw(key, i) >> 32)


cdef inline void _consider(Candidates* candidates, node_t item) noexcept nogil:
    cdef int i
    cdef bint is_new = True
    for i in range(candidates.n):
        is_new &= candidates.items[i] != item
    candidates.items[candidates.n] = item
    candidates.n += is_new


cdef node_t* _column_map(const Level* level, const node_t* labels, node_t n_groups,
                         Pool pool) except NULL nogil:
    """Return the column of the groups' rows that each column of the units' rows falls in."""
    cdef node_t* columns = <node_t*>pool.take(level.n_columns, sizeof(node_t))
    cdef node_t u
    for u in range(level.n):
        columns[u] = labels[u]
        if level.directed:
            columns[level.n + u] = n_groups + labels[u]
    for u in range(level.n_columns - level.n_link_columns):
        columns[level.n_link_columns + u] = (n_groups << level.directed) + u
    return columns


cdef inline void _tally_row(const Level* level, node_t u, const node_t* columns, Tally* tally) noexcept nogil:
    cdef const Cell* cells = level.cells + level.rows[u].first
    cdef node_t i
    for i in range(level.rows[u].length):
        add_to_tally(tally, columns[cells[i].column], cells[i].count)


cdef void _copy_links(const Csr* csr, node_t u, node_t offset, Row* row, Cell* cells) noexcept nogil:
    cdef edge_t e
    cdef count_t count
    for e in range(csr.indptr[u], csr.indptr[u + 1]):
        count = 1 if csr.weights == NULL else <count_t>csr.weights[e]
        if csr.indices[e] == u:
            row.mass.inside = count
        elif count:
            cells[row.first + row.length] = Cell(offset + csr.indices[e], count)
            row.length += 1
            row.n_links += count


cdef void _fill_reach(const Level* level, const Row* row) noexcept nogil:
    cdef edge_t e
    cdef count_t reach = 0
    for e in range(row.first, row.first + row.length):
        reach += level.cells[e].count * (level.cells[e].column < level.n_link_columns)
        level.reach[e] = reach


cdef struct Contraction:
    const Level* fine
    Level* coarse
    const node_t* columns
    const node_t* starts
    const node_t* members
    Tally* tallies


cdef int _contract(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Contraction job = (<Contraction*>context)[0]
    cdef Tally* tally = &job.tallies[thread]
    cdef node_t group, i, n = job.coarse.n
    cdef count_t inner_ends
    cdef Cell cell
    cdef Row* row
    for group in range(first_group(job.starts, n, task * TASK_MEMBERS),
                       first_group(job.starts, n, (task + 1) * TASK_MEMBERS)):
        row = &job.coarse.rows[group]
        if open_tally(tally, row.length, job.coarse.n_columns) < 0:
            return -1
        for i in range(job.starts[group], job.starts[group + 1]):
            _tally_row(job.fine, job.members[i], job.columns, tally)
            row.mass = _plus(row.mass, job.fine.rows[job.members[i]].mass, 0, 1)
        close_tally(tally)
        row.length = inner_ends = 0
        for i in range(tally.n):
            cell = Cell(tally.keys[i], <count_t>tally.sums[i])
            if cell.column == group or cell.column == group + n * job.coarse.directed:
                inner_ends += cell.count
            else:
                job.coarse.cells[row.first + row.length] = cell
                row.length += 1
                row.n_links += cell.count * (cell.column < job.coarse.n_link_columns)
        row.mass.inside += inner_ends // 2
        _fill_reach(job.coarse, row)
    return 0


cdef struct Search:
    const Level* level
    const node_t* kinds
    node_t* partners
    double* costs
    int n_walks
    uint64_t key
    Tally* tallies


cdef inline count_t _tallied(const Tally* tally, node_t key) noexcept nogil:
    cdef uint32_t slot = (<uint32_t>key * tally.multiplier) >> tally.shift
    while (tally.slot_keys[slot] ^ (key | INT32_MIN)) > 0:
        slot = (slot + 1) & tally.mask
    return <count_t>tally.slot_sums[slot]


cdef double _merge_cost(const Level* level, node_t u, const Tally* row_of_u, node_t v) noexcept nogil:
    """Return the change in the description, less the cost of the mass of `u`."""
    cdef const Row* row = &level.rows[v]
    cdef count_t out = _tallied(row_of_u, v), back = _tallied(row_of_u, level.n + v) if level.directed else 0
    cdef double cost = log_factorial(out) + log_factorial(back) - _mass_cost(row.mass, level.directed)
    cdef edge_t e
    cdef count_t count
    for e in range(row.first, row.first + row.length):
        count = level.cells[e].count
        cost -= log_rise(_tallied(row_of_u, level.cells[e].column), count) - log_factorial(count)
    return cost + _mass_cost(_plus(row.mass, level.rows[u].mass, out + back, 1), level.directed)


cdef int _find_partners(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef Search job = (<Search*>context)[0]
    cdef const Level* level = job.level
    cdef Tally* tally = &job.tallies[thread]
    cdef Candidates candidates
    cdef const Row* row
    cdef node_t u, v, i
    cdef edge_t e
    cdef node_t[MOST_CANDIDATES] reached
    cdef double cost, least
    for u in range(task * TASK_UNITS, min((task + 1) * TASK_UNITS, level.n)):
        row = &level.rows[u]
        candidates.n, candidates.items[0] = 1, u
        _consider(&candidates, job.partners[u])
        if level.n <= 2 * job.n_walks:
            for v in range(level.n):
                _consider(&candidates, v)
        else:
            _walk(level, u, job.n_walks, draw(job.key, u), reached)
            for i in range(2 * job.n_walks):
                _consider(&candidates, reached[i])
        for i in range(1, candidates.n):
            prefetch(level.cells + level.rows[candidates.items[i]].first)
        if open_tally(tally, row.length, level.n_columns) < 0:
            return -1
        for e in range(row.first, row.first + row.length):
            add_to_tally(tally, level.cells[e].column, level.cells[e].count)
        least = INFINITY
        for i in range(1, candidates.n):
            v = candidates.items[i]
            # If each neighbour of a hub read the hub's row, the time would be quadratic.
            if job.kinds[v] == job.kinds[u] and level.rows[v].length <= LONG_ROW + 8 * <edge_t>row.length:
                cost = _merge_cost(level, u, tally, v)
                if cost < least:
                    least, job.partners[u] = cost, v
        job.costs[u] = least - _mass_cost(row.mass, level.directed)
        close_tally(tally)
    return 0


@cython.final
cdef class Units:
    """The rows of at least one unit. The counts of edge ends add up to less than 2**31."""

    cdef Level level
    cdef readonly edge_t n_cells
    cdef Pool pool
    cdef Team team
    cdef Tallies tallies

    def __cinit__(self, node_t n, bint directed, node_t n_degrees, Team team):
        self.pool, self.team, self.tallies = Pool(), team, Tallies(team.n_threads)
        self.level = Level(n, n << directed, (n << directed) + n_degrees, directed,
                           <Row*>self.pool.zeros(n, sizeof(Row)), NULL, NULL)

    def __len__(self):
        return self.level.n

    @property
    def n_columns(self):
        return self.level.n_columns

    def load(self, Rows out, Rows back, const node_t[:, ::1] degree_labels):
        """Make each node a unit. `back` is the transpose, and -1 labels a degree that only one node has."""
        cdef Level* level = &self.level
        cdef Row* row
        cdef node_t u, column
        cdef edge_t way, room = (out.csr.n_arcs + level.n) << level.directed
        level.cells = <Cell*>self.pool.take(room, sizeof(Cell))
        if out.csr.weights != NULL:
            level.reach = <count_t*>self.pool.take(room, sizeof(count_t))
        with nogil:
            for u in range(level.n):
                row = &level.rows[u]
                row.first, row.mass.size = self.n_cells, 1
                _copy_links(&out.csr, u, 0, row, level.cells)
                row.mass.leaving = row.n_links + (row.mass.inside << (not level.directed))
                if level.directed:
                    _copy_links(&back.csr, u, level.n, row, level.cells)
                    row.mass.entering = row.n_links + 2 * row.mass.inside - row.mass.leaving
                for way in range(degree_labels.shape[0]):
                    if degree_labels[way, u] >= 0:
                        column = level.n_link_columns + degree_labels[way, u]
                        level.cells[row.first + row.length] = Cell(column, 1)
                        row.length += 1
                if level.reach != NULL:
                    _fill_reach(level, row)
                self.n_cells += row.length
                self.team.poll(row.length + 1)

    def contracted(self, const node_t[::1] labels, node_t n_groups):
        """Return the units that these groups make. Each label below `n_groups` is in use."""
        cdef const Level* fine = &self.level
        cdef Units result = Units(n_groups, fine.directed, fine.n_columns - fine.n_link_columns, self.team)
        cdef Groups groups = Groups(fine.n, self.team)
        cdef Pool pool = Pool()
        cdef Level* coarse = &result.level
        cdef Contraction job = Contraction(fine, coarse, NULL, groups.starts, groups.members,
                                           self.tallies.of_thread)
        cdef node_t u
        cdef edge_t room = 0
        cdef Row* row
        with nogil:
            job.columns = _column_map(fine, &labels[0], n_groups, pool)
            groups.build(<node_t*>job.columns, fine.n, n_groups)
            for u in range(fine.n):
                row = &coarse.rows[labels[u]]
                row.length = min(<edge_t>row.length + fine.rows[u].length, coarse.n_columns)
            for u in range(n_groups):
                coarse.rows[u].first = room
                room += coarse.rows[u].length
            coarse.cells = <Cell*>result.pool.take(room + 1, sizeof(Cell))
            coarse.reach = <count_t*>result.pool.take(room + 1, sizeof(count_t))
            self.team.run(_contract, &job, n_pieces(fine.n, TASK_MEMBERS), 2 * self.n_cells)
            for u in range(n_groups):
                result.n_cells += coarse.rows[u].length
        return result

    def cost(self):
        """Return the terms of the description that change with the partition, if these are the blocks."""
        cdef const Level* level = &self.level
        cdef const Row* row
        cdef node_t u
        cdef edge_t e
        cdef double saved, total = 0
        with nogil:
            for u in range(level.n):
                row, saved = &level.rows[u], 0
                for e in range(row.first, row.first + row.length):
                    # An edge between units is in both their rows.
                    saved += log_factorial(level.cells[e].count) * (
                        0.5 if level.cells[e].column < level.n_link_columns else 1.0)
                total += _mass_cost(row.mass, level.directed) - saved
                self.team.poll(row.length + 1)
        return total

    def find_partners(self, const node_t[::1] kinds, node_t[::1] partners, int n_walks, uint64_t key):
        """Improve on each unit's given partner, within its kind, and return what each merge would cost."""
        costs = np.empty(self.level.n)
        cdef double[::1] view = costs
        cdef Search job = Search(&self.level, &kinds[0], &partners[0], &view[0],
                                 min(n_walks, MOST_CANDIDATES // 2 - 1), key, self.tallies.of_thread)
        with nogil:
            self.team.run(_find_partners, &job, n_pieces(self.level.n, TASK_UNITS),
                          4 * n_walks * self.n_cells)
        return costs


def join_partners(const Py_ssize_t[::1] order, const node_t[::1] partners, node_t most, bint only_pairs):
    """Let up to `most` units join their partners, in this order. Return the labels and their number."""
    labels = np.full(partners.shape[0], -1, np.int32)
    cdef node_t[::1] view = labels
    cdef node_t u, v, n_groups = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(order.shape[0]):
            u = <node_t>order[i]
            v = partners[u]
            if most and view[u] < 0 and not (only_pairs and view[v] >= 0):
                if view[v] < 0:
                    view[v] = n_groups
                    n_groups += 1
                view[u] = view[v]
                most -= 1
        for i in range(view.shape[0]):
            if view[i] < 0:
                view[i] = n_groups
                n_groups += 1
    return labels, n_groups


cdef struct Block:
    Mass mass
    node_t kind
    double placing_cost
    double degree_cost


cdef struct Model:
    const Level* level
    node_t n_blocks
    node_t back  # from a block's column to that of the arcs from it; 0 without direction
    edge_t width
    count_t* matrix  # the blocks' rows, dense
    Block* blocks
    node_t* columns  # of the matrix, by column of the units; it starts with each unit's block
    node_t* targets
    uint8_t* is_due
    node_t first
    node_t last
    double temperature
    uint64_t key
    Tally* tallies


cdef struct Mover:
    Mass mass
    node_t home
    count_t to_home
    count_t from_home
    node_t n
    const node_t* columns  # but for those of its home
    const double* counts
    double staying_cost


cdef inline void _set_mass(Block* block, Mass mass, bint directed) noexcept nogil:
    block.mass = mass
    block.placing_cost, block.degree_cost = _placing_cost(mass, directed), _degree_cost(mass)


cdef int _lift(const Model* model, node_t u, Tally* tally, Mover* mover) noexcept nogil:
    """Sum a unit's row by block, and price putting it back in its block if it were taken out."""
    cdef node_t i, column, home = model.columns[u], n = 0
    cdef const Block* block = &model.blocks[home]
    cdef const count_t* row = model.matrix + home * model.width
    cdef count_t count, to_home = 0, from_home = 0
    cdef double cost = block.placing_cost + block.degree_cost
    if open_tally(tally, model.level.rows[u].length, <node_t>model.width) < 0:
        return -1
    _tally_row(model.level, u, model.columns, tally)
    close_tally(tally)
    for i in range(tally.n):
        column, count = tally.keys[i], <count_t>tally.sums[i]
        if column == home:
            to_home = count
        elif column == home + model.back:
            from_home = count
        else:
            cost -= log_rise(row[column] - count, count)
            tally.keys[n], tally.sums[n] = column, count
            n += 1
    mover.mass = model.level.rows[u].mass
    cost -= _mass_cost(_plus(block.mass, mover.mass, to_home + from_home, -1), model.level.directed)
    mover.home, mover.to_home, mover.from_home, mover.staying_cost = home, to_home, from_home, cost
    mover.n, mover.columns, mover.counts = n, tally.keys, tally.sums
    return 0


cdef inline double _move_cost(const Model* model, const Mover* mover, node_t target,
                              double bound) noexcept nogil:
    """Return the change in the description, or something no less than `bound` if it is that high."""
    cdef const Block* block = &model.blocks[target]
    cdef const count_t* row = model.matrix + target * model.width
    cdef node_t i, column
    cdef count_t count, to_target = 0, from_target = 0
    cdef double cost = -mover.staying_cost - block.placing_cost
    for i in range(mover.n):
        column, count = mover.columns[i], <count_t>mover.counts[i]
        if column == target:
            to_target = count
        elif column == target + model.back:
            from_target = count
        else:
            cost -= log_rise(row[column], count)
    # Lifting the unit took its edges to the target from between the two blocks.
    if model.back:
        cost -= log_rise(row[mover.home] - from_target, mover.to_home)
        cost -= log_rise(row[mover.home + model.back] - to_target, mover.from_home)
    else:
        cost -= log_rise(row[mover.home] - to_target, mover.to_home)
    cdef Mass mass = _plus(block.mass, mover.mass, to_target + from_target, 1)
    cost += _placing_cost(mass, model.level.directed)
    return cost if cost >= bound else cost + _degree_cost(mass) - block.degree_cost


cdef inline count_t _add_cell(Model* model, node_t block, node_t column, count_t count) noexcept nogil:
    """Change a count and its mirror image, or return it if those edges lie inside the block."""
    if column == block or column == block + model.back:
        return count
    model.matrix[block * model.width + column] += count
    if column < model.n_blocks:
        model.matrix[column * model.width + model.back + block] += count
    elif column < model.n_blocks + model.back:
        model.matrix[(column - model.back) * model.width + block] += count
    return 0


cdef void _add_unit(Model* model, const Mover* mover, node_t block, int sign) noexcept nogil:
    cdef count_t inner = _add_cell(model, block, mover.home, sign * mover.to_home)
    cdef node_t i
    inner += _add_cell(model, block, mover.home + model.back, sign * mover.from_home)
    for i in range(mover.n):
        inner += _add_cell(model, block, mover.columns[i], sign * <count_t>mover.counts[i])
    _set_mass(&model.blocks[block], _plus(model.blocks[block].mass, mover.mass, sign * inner, sign),
              model.level.directed)


cdef inline double _allowance(const Model* model, node_t u) noexcept nogil:
    """The most that a unit's move may cost, by the rule of Metropolis."""
    if model.temperature == 0:
        return -1e-7
    return -model.temperature * log(uniform(draw(~model.key, u)))


cdef int _choose_moves(void* context, Py_ssize_t task, int thread) noexcept nogil:
    cdef const Model* model = <Model*>context
    cdef Candidates candidates
    cdef Mover mover
    cdef node_t u, i, target, first = model.first + task * TASK_UNITS
    cdef node_t[2 * MOVE_WALKS] reached
    cdef uint64_t key
    cdef double cost, least
    for u in range(first, first + min(TASK_UNITS, model.last - first)):
        model.targets[u] = -1
        if not model.is_due[u]:
            continue
        model.is_due[u] = False
        candidates.n, candidates.items[0] = 1, model.columns[u]
        key = draw(model.key, u)
        _walk(model.level, u, MOVE_WALKS, key, reached)
        for i in range(2 * MOVE_WALKS):
            _consider(&candidates, model.columns[reached[i]])
        _consider(&candidates, <node_t>below(key, model.n_blocks))
        if _lift(model, u, &model.tallies[thread], &mover) < 0:
            return -1
        least = _allowance(model, u)
        for i in range(1, candidates.n):
            target = candidates.items[i]
            if model.blocks[target].kind == model.blocks[mover.home].kind:
                cost = _move_cost(model, &mover, target, least)
                if cost < least:
                    least, model.targets[u] = cost, target
    return 0


cdef double _make_moves(Model* model, Team team) except? -1 nogil:
    """Make the chosen moves that still pay and empty no block. Return their cost."""
    cdef const Level* level = model.level
    cdef Mover mover
    cdef node_t u, v, target
    cdef edge_t e
    cdef double cost, total = 0
    for u in range(model.first, model.last):
        target = model.targets[u]
        if target < 0 or model.blocks[model.columns[u]].mass.size == level.rows[u].mass.size:
            continue
        team.poll(8 * <edge_t>level.rows[u].length)
        if _lift(model, u, model.tallies, &mover) < 0:
            raise MemoryError()
        cost = _move_cost(model, &mover, target, INFINITY)
        if cost >= _allowance(model, u):
            continue
        total += cost
        _add_unit(model, &mover, mover.home, -1)
        _add_unit(model, &mover, target, 1)
        model.columns[u], model.is_due[u] = target, True
        if level.directed:
            model.columns[level.n + u] = model.back + target
        for e in range(level.rows[u].first, level.rows[u].first + level.rows[u].length):
            v = level.cells[e].column
            if v < level.n_link_columns:
                model.is_due[v - level.n * (v >= level.n)] = True
    return total


def move_units(Units units, Units groups, node_t[::1] labels, const node_t[::1] kinds,
               const double[::1] temperatures, double tolerance, uint64_t key):
    """Move units among the `groups` that their `labels` make, and between those of one kind only.

    There is a sweep at each temperature. Greedy sweeps follow, over the units whose neighbours have moved,
    until one saves no more than `tolerance`. Returns the change in the description.
    """
    cdef Pool pool = Pool()
    cdef Team team = units.team
    cdef const Level* level = &units.level
    cdef const Level* coarse = &groups.level
    cdef Model model
    cdef node_t block, batch = min(max(level.n // BATCHES, LEAST_BATCH), MOST_BATCH)
    cdef edge_t e, sweep = 0, work = (8 * units.n_cells // level.n + 64) * min(batch, level.n)
    cdef double cost = 0, total = 0
    with nogil:
        model.level, model.tallies = level, units.tallies.of_thread
        model.n_blocks, model.back, model.width = coarse.n, coarse.n * coarse.directed, coarse.n_columns
        model.matrix = <count_t*>pool.zeros(coarse.n * model.width, sizeof(count_t))
        model.blocks = <Block*>pool.take(coarse.n, sizeof(Block))
        model.columns = _column_map(level, &labels[0], coarse.n, pool)
        model.targets = <node_t*>pool.take(level.n, sizeof(node_t))
        model.is_due = <uint8_t*>pool.take(level.n, 1)
        for block in range(coarse.n):
            model.blocks[block].kind = kinds[block]
            _set_mass(&model.blocks[block], coarse.rows[block].mass, coarse.directed)
            for e in range(coarse.rows[block].first, coarse.rows[block].first + coarse.rows[block].length):
                model.matrix[block * model.width + coarse.cells[e].column] = coarse.cells[e].count
        while sweep <= temperatures.shape[0] or -cost > tolerance:
            if sweep <= temperatures.shape[0]:
                memset(model.is_due, True, level.n)
            model.temperature = temperatures[sweep] if sweep < temperatures.shape[0] else 0
            model.key, model.last, cost = draw(key, sweep), 0, 0
            while model.last < level.n:
                model.first = model.last
                model.last += min(batch, level.n - model.first)
                team.run(_choose_moves, &model, n_pieces(model.last - model.first, TASK_UNITS), work)
                cost += _make_moves(&model, team)
                team.poll(work)
            total += cost
            # If nothing melts at the highest temperature, cooling is wasted.
            sweep = max(temperatures.shape[0], 1) if sweep == 0 and fabs(cost) <= tolerance else sweep + 1
        memcpy(&labels[0], model.columns, level.n * sizeof(node_t))
    return total


include "_block_split.pxi"

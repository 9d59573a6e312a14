"""Hochbaum's pseudoflow algorithm (2008), highest label first: moves all the excess it can into deficits.

Nodes form trees, and only a root holds an excess or a deficit. A label bounds a node's distance to a deficit,
and never falls from parent to child. A tree with an excess hangs itself on a node one label lower and sends
the excess to the new root, splitting wherever an arc fills. As in push-relabel, a search now and then
restores exact distances, but only above the lowest level that has changed.

Nothing here allocates or uses threads. Call `begin`, then `advance` until it returns False.
"""

from libc.string cimport memset

from moiety.core._shims cimport prefetch
from moiety.core._types cimport edge_t
from moiety.cuts._residual cimport send

cdef enum:
    NONE = -1
    RETIRED = 0x7FFFFFFF  # the label of a node that can reach no deficit
    VISIT_WORK = 4
    WORK_PER_SEARCH = 3  # in multiples of what the search will cost
    AHEAD = 6
    DEEP = 16


cdef size_t scratch_bytes(node_t n_nodes) noexcept nogil:
    return (<size_t>n_nodes + 2) * (sizeof(Branch) + sizeof(Level) + 2 * sizeof(node_t))


cdef void begin(Solver* solver, const Residual* network, void* scratch) noexcept nogil:
    cdef size_t n_places = <size_t>network.n_nodes + 2
    solver.network, solver.work = network[0], 0
    solver.branches = <Branch*>scratch + 1  # the place before the first takes the writes to NONE
    solver.levels = <Level*>(<Branch*>scratch + n_places)
    solver.labels = <node_t*>(solver.levels + n_places)
    solver.order = solver.labels + n_places
    _search_all(solver)
    # Each small excess may travel the whole depth by itself. Without cycles, they can all go together.
    if <int64_t>solver.n_levels * solver.n_levels > DEEP * network.indptr[network.n_nodes]:
        _pour(network, solver.labels, solver.order)
        _search_all(solver)


cdef void _pour(const Residual* network, node_t* n_entering, node_t* order) noexcept nogil:
    """Pass every excess on in topological order, as far as the first cycle."""
    cdef node_t u, v, i = 0, n_ready = 0
    cdef edge_t e
    cdef int64_t amount
    memset(n_entering, 0, network.n_nodes * sizeof(node_t))
    for e in range(network.indptr[network.n_nodes]):
        n_entering[network.heads[e]] += network.room[e] > 0
    for u in range(network.n_nodes):
        order[n_ready] = u
        n_ready += n_entering[u] == 0
    while i < n_ready:
        u = order[i]
        i += 1
        for e in range(network.indptr[u], network.indptr[u + 1]):
            v = network.heads[e]
            if network.room[e] and n_entering[v]:
                n_entering[v] -= 1
                order[n_ready] = v
                n_ready += n_entering[v] == 0
                amount = min(max(network.excess[u], 0), network.room[e])
                send(network, e, amount)
                network.excess[u] -= amount
                network.excess[v] += amount


cdef inline void _activate(Solver* solver, node_t root) noexcept nogil:
    cdef node_t label = solver.labels[root]
    solver.branches[root].next = solver.levels[label].first_root
    solver.levels[label].first_root = root
    solver.highest = max(solver.highest, label)


cdef void _search_all(Solver* solver) noexcept nogil:
    cdef node_t u
    for u in range(solver.network.n_nodes):
        solver.order[u] = u
    solver.n_ordered = solver.levels[1].start = solver.network.n_nodes
    solver.levels[0].start = solver.lowest = 0
    _search(solver)


cdef void _search(Solver* solver) noexcept nogil:
    """Label by distance to a deficit, and make each node that is found a tree of its own."""
    cdef Residual network = solver.network
    cdef node_t* labels = solver.labels
    cdef node_t* order = solver.order
    cdef node_t u, v, i, end, coming, label = max(solver.lowest - 1, 0)
    cdef node_t first = solver.levels[label].start, n_found = solver.levels[solver.lowest].start
    cdef edge_t e
    cdef bint is_new
    for i in range(n_found, solver.n_ordered):
        labels[order[i]] = RETIRED
    for i in range(0 if solver.lowest else solver.levels[1].start):
        if network.excess[order[i]] < 0:
            labels[order[i]], order[n_found] = 0, order[i]
            n_found += 1
    solver.highest = label - 1
    while first < n_found:
        end = n_found
        solver.levels[label] = Level(end - first, NONE, first)
        label += 1
        for i in range(first, end):
            u, coming = order[i], order[min(i + <int64_t>AHEAD, n_found - 1)]
            prefetch(&network.heads[network.indptr[coming]])
            prefetch(&network.reverse[network.indptr[coming]])
            prefetch(&solver.branches[coming])
            solver.branches[u] = Branch(NONE, 0, NONE, NONE, NONE, network.indptr[u])
            if network.excess[u] > 0:
                _activate(solver, u)
            # Without branches, as no predictor can guess these.
            for e in range(network.indptr[u], network.indptr[u + 1]):
                v = network.heads[e]
                is_new = (labels[v] == RETIRED) & (network.room[network.reverse[e]] != 0)
                labels[v] -= (RETIRED - label) & -<node_t>is_new
                order[n_found] = v
                n_found += is_new
        first = end
    solver.levels[label].start = solver.n_ordered = n_found
    solver.n_levels = solver.lowest = label
    solver.searched_at = solver.work


cdef inline void _attach(Branch* branches, node_t u, node_t parent, arc_t up) noexcept nogil:
    cdef node_t sibling = branches[parent].child
    branches[u].parent, branches[u].up, branches[u].next, branches[u].previous = parent, up, sibling, NONE
    branches[sibling].previous = branches[parent].child = u


cdef inline void _detach(Branch* branches, node_t u) noexcept nogil:
    cdef Branch* branch = &branches[u]
    cdef node_t* link = &branches[branch.parent].child if branch.previous == NONE else (
        &branches[branch.previous].next
    )
    link[0], branches[branch.next].previous, branch.parent = branch.next, branch.previous, NONE


cdef inline void _hang(Solver* solver, node_t u, arc_t arc) noexcept nogil:
    """Turn a tree so that `u` is its top, and hang it on the head of `arc`."""
    cdef Branch* branches = solver.branches
    cdef node_t above, parent = solver.network.heads[arc]
    cdef arc_t up
    while branches[u].parent != NONE:
        above, up = branches[u].parent, branches[u].up
        _detach(branches, u)
        _attach(branches, u, parent, arc)
        u, parent, arc = above, u, solver.network.reverse[up]
    _attach(branches, u, parent, arc)


cdef inline void _send_up(Solver* solver, node_t u) noexcept nogil:
    cdef Residual* network = &solver.network
    cdef Branch* branches = solver.branches
    cdef int64_t amount = network.excess[u]
    cdef node_t parent
    cdef arc_t up
    network.excess[u] = 0
    while branches[u].parent != NONE:
        parent, up = branches[u].parent, branches[u].up
        if network.room[up] < amount:
            network.excess[u], amount = amount - network.room[up], network.room[up]
            _detach(branches, u)
            _activate(solver, u)
            if amount == 0:
                return
        send(network, up, amount)
        solver.work += 1
        u = parent
    if -amount < network.excess[u] <= 0:
        _activate(solver, u)
    network.excess[u] += amount


cdef inline bint _find_lower(Solver* solver, node_t u, node_t label) noexcept nogil:
    """Move a node's current arc to the next that has room and leads one label down."""
    cdef Residual* network = &solver.network
    cdef edge_t e = solver.branches[u].current, end = network.indptr[u + 1]
    while e < end and not (solver.labels[network.heads[e]] == label - 1) & (network.room[e] != 0):
        e += 1
    solver.work += VISIT_WORK + e - solver.branches[u].current
    solver.branches[u].current = e
    return e < end


cdef inline void _raise(Solver* solver, node_t u, node_t label) noexcept nogil:
    if label + 1 == solver.n_levels:
        solver.levels[label + 1].count, solver.levels[label + 1].first_root = 0, NONE
        solver.n_levels += 1
    solver.levels[label].count -= 1
    solver.levels[label + 1].count += 1
    solver.labels[u], solver.branches[u].current = label + 1, solver.network.indptr[u]


cdef inline void _process(Solver* solver, node_t root) noexcept nogil:
    """Search the top of a tree, which has the root's label, for a way down. Raise the parts without one."""
    cdef Branch* branches = solver.branches
    cdef node_t child, u = root, label = solver.labels[root]
    while not _find_lower(solver, u, label):
        child = branches[u].child
        while child == NONE or solver.labels[child] != label:
            if child == NONE:
                _raise(solver, u, label)
                if u == root:
                    _activate(solver, root)
                    return
                child, u = u, branches[u].parent
            child = branches[child].next
            solver.work += 1
        u = child
    _hang(solver, u, branches[u].current)
    _send_up(solver, root)


cdef void _retire(Solver* solver, node_t u) noexcept nogil:
    cdef Branch* branches = solver.branches
    cdef node_t child
    while u != NONE:
        child = branches[u].child
        if child != NONE:
            branches[u].child, u = branches[child].next, child
        else:
            solver.levels[solver.labels[u]].count -= 1
            solver.labels[u], u = RETIRED, branches[u].parent


cdef bint advance(Solver* solver, int64_t work) noexcept nogil:
    """Do about this many steps, and return whether there are more to do."""
    cdef node_t root, level, n_stale, n = solver.network.n_nodes
    cdef int64_t started = solver.work
    cdef int64_t node_work = WORK_PER_SEARCH * (solver.network.indptr[n] // max(n, 1) + VISIT_WORK + 1)
    while solver.work - started < work:
        while solver.highest >= 0 and solver.levels[solver.highest].first_root == NONE:
            solver.highest -= 1
        level = solver.highest
        if level < 0:
            return False
        solver.lowest = min(solver.lowest, max(level - 1, 0))
        n_stale = solver.n_ordered - solver.levels[solver.lowest].start
        if solver.work - solver.searched_at > node_work * n_stale:
            _search(solver)
            continue
        root = solver.levels[level].first_root
        solver.levels[level].first_root = solver.branches[root].next
        # No path crosses a level that has no node.
        if level == n or (level and solver.levels[level - 1].count == 0):
            _retire(solver, root)
        else:
            _process(solver, root)
    return True

"""Every job whose calls are timed, and the inputs that those jobs generate."""

from benchmarks.race import (
    block_models,
    contestants,
    degree_laws,
    dense_groups,
    flow_cuts,
    paths,
    sparse_cuts,
)

_TOPICS = paths, flow_cuts, sparse_cuts, dense_groups, degree_laws, block_models
JOBS = contestants.JOBS | {name: job for topic in _TOPICS for name, job in topic.JOBS.items()}
GENERATED = {name: make for topic in _TOPICS for name, make in topic.GENERATED.items()}

"""Every job whose calls are timed, and the inputs that those jobs generate."""

from benchmarks.race import contestants, flow_cuts, paths, sparse_cuts

JOBS = contestants.JOBS | paths.JOBS | flow_cuts.JOBS | sparse_cuts.JOBS
GENERATED = paths.GENERATED | flow_cuts.GENERATED | sparse_cuts.GENERATED

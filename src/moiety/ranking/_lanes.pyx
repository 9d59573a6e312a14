"""The search in lanes, for any CPU."""

include "_lanes.pxi"

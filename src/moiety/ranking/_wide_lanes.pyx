# distutils: define_macros=MOIETY_WIDE_LANES=1
"""The search in lanes, for AVX-512. Its mask registers need code of their own, which a clone cannot have."""

include "_lanes.pxi"

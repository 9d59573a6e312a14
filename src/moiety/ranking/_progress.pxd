from libc.math cimport fmax, fmin, log


cdef inline double share_done(double first_error, double error, double allowed) noexcept nogil:
    """Estimate the progress of an iteration whose error falls by a constant factor."""
    return fmin(fmax(log(first_error / error) / log(first_error / allowed), 0), 1)

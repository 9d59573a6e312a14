"""Prepares text for PyArrow's parser, which wants regular rows.

People's files have comments, blank lines, padding, runs of blanks, trailing separators and any line ending.
One pass removes these, checks each row's width, and remembers its line for messages.
"""

from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcmp

import numpy as np

cdef enum:
    BLANKS = 32  # the delimiter that stands for any run of spaces and tabs

# How a field or a row ends.
cdef enum End:
    MORE_FIELDS
    LAST_FIELD
    CUT_SHORT


cdef struct Scanner:
    const unsigned char* at
    const unsigned char* end  # the text ends with a line break, so only a quoted field can run into this
    unsigned char delimiter
    unsigned char[256] stops
    int64_t line


cdef struct Field:
    const unsigned char* start
    Py_ssize_t length
    bint quoted


cdef void _open(Scanner* scanner, bytes text, unsigned char delimiter, int64_t line):
    cdef int c
    scanner.at = text
    scanner.end = scanner.at + len(text)
    scanner.delimiter, scanner.line = delimiter, line
    for c in range(256):
        scanner.stops[c] = c in (c"\n", c"\r", delimiter) or (c == c"\t" and delimiter == BLANKS)


cdef inline bint _is_break(unsigned char c) noexcept nogil:
    return c == c"\n" or c == c"\r"


cdef inline bint _is_padding(const Scanner* scanner, unsigned char c) noexcept nogil:
    return c == c" " or (c == c"\t" and scanner.delimiter != c"\t")


cdef inline bint _is_no_break_space(const unsigned char* at) noexcept nogil:
    return at[0] == 0xC2 and at[1] == 0xA0


cdef inline const unsigned char* _skip_padding(const Scanner* scanner,
                                               const unsigned char* at) noexcept nogil:
    while _is_padding(scanner, at[0]) or _is_no_break_space(at):
        at += 1 + (at[0] == 0xC2)
    return at


cdef inline void _pass_break(Scanner* scanner, const unsigned char* at) noexcept nogil:
    scanner.at = at + 1 + (at[0] == c"\r" and at + 1 < scanner.end and at[1] == c"\n")
    scanner.line += 1


cdef inline bint _skip_comment(Scanner* scanner) noexcept nogil:
    cdef const unsigned char* at = _skip_padding(scanner, scanner.at)
    if at[0] != c"#" and at[0] != c"%":
        return False
    while not _is_break(at[0]):
        at += 1
    _pass_break(scanner, at)
    return True


cdef const unsigned char* _past_quotes(Scanner* scanner, const unsigned char* start) noexcept nogil:
    """Return the end of a quoted field; `start` if the quote is only part of a name; NULL if it is open."""
    cdef const unsigned char* at = start + 1
    cdef int64_t n_breaks = 0
    while at < scanner.end:
        if at[0] != c'"':
            n_breaks += at[0] == c"\n" or (at[0] == c"\r" and at + 1 < scanner.end and at[1] != c"\n")
            at += 1
        elif at[1] == c'"':
            at += 2
        elif scanner.stops[at[1]] or scanner.stops[_skip_padding(scanner, at + 1)[0]]:
            scanner.line += n_breaks
            return at + 1
        else:
            return start
    return NULL


cdef const unsigned char* _past_dictionary(const Scanner* scanner, const unsigned char* start) noexcept nogil:
    """NetworkX ends a line with a dictionary, unquoted. Return its end, or `start` if this is not one."""
    cdef const unsigned char* at = start
    cdef const unsigned char* last = start
    while not _is_break(at[0]):
        last = last if _is_padding(scanner, at[0]) else at
        at += 1
    return at if start[1] == c"'" and last[0] == c"}" else start


cdef inline End _next_field(Scanner* scanner, Field* field, Py_ssize_t column) noexcept nogil:
    cdef const unsigned char* start = _skip_padding(scanner, scanner.at)
    cdef const unsigned char* at = start
    cdef const unsigned char* last
    if start[0] == c'"':
        at = _past_quotes(scanner, start)
        if at == NULL:
            return CUT_SHORT
    field.start, field.quoted = start, at != start
    if start[0] == c"{" and column >= 2:
        at = _past_dictionary(scanner, start)
    while not scanner.stops[at[0]]:
        at += 1
    last = at
    while last > start and (
        _is_padding(scanner, (last - 1)[0]) or (last > start + 1 and _is_no_break_space(last - 2))
    ):
        last -= 1 + ((last - 1)[0] == 0xA0)
    field.length = last - start
    if _is_break(at[0]):
        _pass_break(scanner, at)
        return LAST_FIELD
    scanner.at = at + 1
    return MORE_FIELDS


cdef inline unsigned char* _emit(const Field* field, unsigned char* out) noexcept nogil:
    cdef Py_ssize_t i
    if field.quoted or (field.start[0] != c'"' and field.start[0] != c"{"):
        for i in range(field.length):
            out[i] = field.start[i]
        return out + field.length
    out[0] = c'"'
    for i in range(field.length):
        out[1] = out[2] = field.start[i]
        out += 1 + (field.start[i] == c'"')
    out[1] = c'"'
    return out + 2


def first_rows(bytes text, unsigned char delimiter, Py_ssize_t most_rows):
    """Return (line, offset, fields) for the first rows, with quotes kept. A comment is one string instead."""
    cdef Scanner scanner
    cdef Field field
    cdef End end
    cdef const unsigned char* first = text
    cdef Py_ssize_t n_rows = 0
    _open(&scanner, text, delimiter, 1)
    rows = []
    while scanner.at < scanner.end and n_rows < most_rows:
        line, offset, fields, end = scanner.line, scanner.at - first, [], MORE_FIELDS
        if _skip_comment(&scanner):
            rows.append((line, offset, text[offset:scanner.at - first].decode().strip()))
            continue
        while end == MORE_FIELDS:
            end = _next_field(&scanner, &field, len(fields))
            if end == CUT_SHORT:
                return [*rows, (line, offset, [*fields, '"'])]
            fields.append((<const char*>field.start)[:field.length].decode())
        while fields and fields[len(fields) - 1] in ("", '""'):
            fields.pop()
        if fields:
            rows.append((line, offset, fields))
            n_rows += 1
    return rows


def tidy(bytes text, unsigned char delimiter, int64_t line, Py_ssize_t n_kept, Py_ssize_t least,
         Py_ssize_t most, bytes header):
    """Rewrite each row as its first `n_kept` fields, dropping any that repeats the `header` line.

    Stops before a row that the text cuts short, or that has fewer than `least` fields or more than `most`.
    Returns the new text, its rows' lines, the bytes used, the next line, the width of a refused row (or 0),
    and the number of comments and headers dropped.
    """
    cdef Scanner scanner
    cdef Field field
    cdef End end = LAST_FIELD
    cdef Py_ssize_t column, width = 0, n_rows = 0, n_dropped = 0, n_header = len(header)
    cdef const unsigned char* header_text = header
    cdef const unsigned char* row
    cdef unsigned char* row_out
    tidied = np.empty(3 * len(text) + n_kept * (len(text) // 2 + 2), np.uint8)
    lines = np.empty(len(text) // 2 + 1, np.int64)
    cdef unsigned char[::1] out_view = tidied
    cdef int64_t[::1] lines_view = lines
    cdef unsigned char* out = &out_view[0]
    _open(&scanner, text, delimiter, line)
    with nogil:
        while scanner.at < scanner.end:
            if scanner.at[0] == 0xEF and scanner.at[1] == 0xBB and scanner.at[2] == 0xBF:
                scanner.at += 3  # the byte-order mark of a file that was appended
            row, row_out, line = scanner.at, out, scanner.line
            if _skip_comment(&scanner):
                n_dropped += 1
                continue
            column, width, end = 0, 0, MORE_FIELDS
            while end == MORE_FIELDS:
                end = _next_field(&scanner, &field, column)
                if end == CUT_SHORT:
                    break
                if column < n_kept:
                    out = _emit(&field, out)
                    out[0] = delimiter
                    out += 1
                column += 1
                width = column if field.length > 2 * field.quoted else width
            if end == CUT_SHORT or (width and not least <= width <= most):
                scanner.at, out, scanner.line = row, row_out, line
                width *= end != CUT_SHORT
                break
            if 0 < n_header < scanner.at - row <= n_header + 2 and not memcmp(row, header_text, n_header):
                n_dropped += _is_break(row[n_header])
                width *= not _is_break(row[n_header])
            if width == 0:
                out = row_out
                continue
            while column < n_kept:
                out[0] = delimiter
                out += 1
                column += 1
            (out - 1)[0] = c"\n"
            lines_view[n_rows] = line
            n_rows += 1
            width = 0
    n_used = len(text) - (scanner.end - scanner.at)
    return tidied[:out - &out_view[0]], lines[:n_rows], n_used, scanner.line, width, n_dropped


def parse_integers(const int32_t[::1] offsets, const unsigned char[::1] text):
    """Return Arrow strings as integers, or None unless each is spelt as Python prints an int64.

    PyArrow's own conversion would make one node of 007 and 7.
    """
    cdef Py_ssize_t i, at, end, n = offsets.shape[0] - 1
    cdef uint64_t value, digit, largest = 0
    cdef bint negative, valid = True
    values = np.empty(n, np.int64)
    cdef int64_t[::1] out = values
    with nogil:
        for i in range(n):
            at, end, value = offsets[i], offsets[i + 1], 0
            negative = at < end and text[at] == c"-"
            at += negative
            valid = 0 < end - at <= 19 and (text[at] != c"0" or (end - at == 1 and not negative))
            for at in range(at, end if valid else at):
                digit = <uint64_t>text[at] - c"0"
                valid &= digit < 10
                value = 10 * value + digit
            if not valid or value > <uint64_t>INT64_MAX + negative:
                valid = False
                break
            largest |= value
            out[i] = <int64_t>(0 - value if negative else value)
    if not valid:
        return None
    return values.astype(np.int32) if largest <= INT32_MAX else values

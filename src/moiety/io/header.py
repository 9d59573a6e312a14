"""Tells a text table's title and header from its first rows."""

from moiety.io.headings import (
    find_ends,
    find_id,
    find_pair,
    is_integer,
    is_number,
    key_of,
    names_attributes,
    shared_stem,
)
from moiety.io.layout import QUOTED, Layout, Row, split, usual_width
from moiety.io.table import Options

MOST_TITLE_ROWS = 12


def settle_header(layout: Layout, options: Options) -> None:
    """Set the layout's header, and leave only data in its rows."""
    if options.header is False:
        return
    commented = None if options.header else commented_header(layout, options)
    # A comment with unfamiliar names may be prose, so a row that looks like a header comes first.
    position = None if commented and is_named(commented, options) else _find_header(layout, options)
    if position is not None:
        _take_header(layout, position, options)
    elif commented:
        layout.header = commented
    else:
        _note_if_unsure(layout, options)


def is_named(fields: list[str], options: Options) -> bool:
    """Return whether a row holds the names that a header is known to have."""
    if options.of_nodes:
        return find_id(fields) is not None
    wanted = [key_of(name) for name in options.columns or () if isinstance(name, str)]
    if wanted:
        return set(wanted) <= set(map(key_of, fields))
    return find_ends(fields) is not None


def commented_header(layout: Layout, options: Options) -> list[str] | None:
    """Return the names in a last comment such as SNAP's `# FromNodeId ToNodeId`."""
    if not layout.comments:
        return None
    text = layout.comments[-1].lstrip("#% \t")
    for row in split(f"{text}\n".encode(), layout.delimiter).rows:
        same_width = len(row.raw) == usual_width(layout.rows) or not layout.rows
        likely = "\t" in text if options.of_nodes else find_pair(row.raw[:2]) or names_attributes(row.raw)
        if same_width and (is_named(row.fields, options) or (likely and layout.rows)):
            return None if _has_header_too(layout, row, options) else row.fields
    return None


def _has_header_too(layout: Layout, comment: Row, options: Options) -> bool:
    if not (layout.rows and is_named(layout.rows[0].fields, options)):
        return False
    return layout.rows[0].raw == comment.raw or _all_integers([row.raw for row in layout.rows[1:]])


def _find_header(layout: Layout, options: Options) -> int | None:
    rows = [row.fields for row in layout.rows]
    for position, fields in enumerate(rows[:MOST_TITLE_ROWS]):
        above, below = rows[:position], rows[position + 1 :]
        if any(len(row) >= 2 and all(map(is_number, row[:2])) for row in above):
            break
        numbered = position == 0 and _has_row_numbers(layout.rows[0], layout.rows[1:])
        if not (numbered or is_named(fields, options) or _stands_out(fields, below, options)):
            continue
        # Among text names, an earlier row as wide as this one is more likely an edge than a title.
        certain = "source" in map(key_of, fields) or _all_integers(below)
        certain = certain and (not options.header or is_named(fields, options))
        if certain or all(len(row) != len(fields) for row in above):
            return position
    return 0 if options.header and rows else None


def _all_integers(rows: list[list[str]]) -> bool:
    return bool(rows) and all(is_integer(text) for row in rows for text in row[:2])


def _stands_out(fields: list[str], below: list[list[str]], options: Options) -> bool:
    """Return whether a row with unfamiliar names differs from the rows below as a header would."""
    ends = fields[: 1 if options.of_nodes else 2]
    if not below:
        return False
    positional = [str(column) for column in range(len(fields))]
    if len(fields) > 2 and fields == ["", *positional[:-1]]:
        return True
    if any(map(is_number, ends)) and ends != positional[:2]:
        return False
    if not any(map(is_number, ends)) and _all_integers([row[: len(ends)] for row in below]):
        return True
    if len(fields) < 2 or any(text in row[:2] for row in below for text in ends):
        return False
    if fields == positional and not any(is_number(text) for row in below for text in row[:2]):
        return True
    if options.is_node and not options.is_node(fields[0]) and not any(map(is_number, fields)):
        return not any(text in row for row in below for text in fields)
    stem = shared_stem(*fields[:2])
    if stem and not any(key_of(text).startswith(stem) for row in below for text in row[:2]):
        return True
    return any(
        text and not is_number(text) and all(column < len(row) and is_number(row[column]) for row in below)
        for column, text in enumerate(fields)
        if column >= len(ends)
    )


def _has_row_numbers(header: Row, below: list[Row]) -> bool:
    """Return whether rows start with a name that the header leaves out, as R and pandas write them."""
    if not below or any(len(row.raw) != len(header.raw) + 1 for row in below):
        return False
    from_r = all(QUOTED.fullmatch(text) for text in (*header.raw, *(row.raw[0] for row in below)))
    return from_r or (header.indented and all(row.raw[0] == str(i) for i, row in enumerate(below)))


def _take_header(layout: Layout, position: int, options: Options) -> None:
    row, below = layout.rows[position], layout.rows[position + 1 :]
    named = is_named(row.fields, options)
    if _has_row_numbers(row, below):
        row = row._replace(raw=["", *row.raw])
    is_header = named or options.header or len(row.raw) == usual_width(below)
    titles = layout.rows[: position if is_header else position + 1]
    if titles:
        lines = (
            f"line {titles[0].line}" if len(titles) == 1 else f"lines {titles[0].line} to {titles[-1].line}"
        )
        layout.notes.append(f"{lines} skipped as a title")
    if is_header:
        layout.header, layout.header_row = row.fields, row
        if not (options.header or "source" in map(key_of, row.fields)):
            layout.notes.append(f"line {row.line} was taken as a header")
    layout.rows = below


def _note_if_unsure(layout: Layout, options: Options) -> None:
    """Say so if the first row is data, but could have been a header."""
    if not layout.rows:
        return
    first, *below = (row.fields for row in layout.rows)
    is_new = not any(text in row[:2] for row in below for text in first[:2])
    is_text = not any(map(is_number, first))
    from_pandas = layout.delimiter == "," and first == [str(column) for column in range(len(first))]
    taken = f"line {layout.rows[0].line} was taken as data"
    if options.is_node:
        layout.notes += [taken] if is_text and not options.is_node(first[0]) else []
    elif from_pandas or (is_text and is_new):
        layout.notes.append(f"{taken}; if it is a header, say `header=True`")

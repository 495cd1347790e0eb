"""The units of a Parquet file's durations.

Parquet has no such type, and DuckDB gives bare integers. Writers note the unit in an Arrow
schema, a FlatBuffer that is read here by hand because PyArrow may not be installed.
"""

# Positions of fields, and the code of a type, from Arrow's Message.fbs and Schema.fbs.
_MESSAGE_HEADER = 2
_SCHEMA_FIELDS = 1
_DURATION_UNIT = 0
_FIELD_NAME = 0
_FIELD_TYPE_CODE = 2
_FIELD_TYPE = 3
_DURATION = 18
_MILLISECONDS = 1


def ticks_per_second(message: bytes) -> dict[str, int]:
    """For each column of durations, how many of its units make a second."""

    def number(at: int, size: int = 4) -> int:
        return int.from_bytes(message[at : at + size], "little", signed=size == 4)

    def follow(at: int) -> int:
        return at + number(at)

    def find(table: int, field: int) -> int:
        """Where a table's field is stored, or 0 if it has its default value."""
        offsets = table - number(table)
        entry = 4 + 2 * field
        offset = number(offsets + entry, 2) if entry < number(offsets, 2) else 0
        return offset and table + offset

    root = follow(8 if number(0) == -1 else 4)  # Old writers have no marker before the size.
    fields = follow(find(follow(find(root, _MESSAGE_HEADER)), _SCHEMA_FIELDS))
    ticks = {}
    for entry in range(fields + 4, min(fields + 4 + 4 * number(fields), len(message)), 4):
        field = follow(entry)
        if number(find(field, _FIELD_TYPE_CODE), 1) == _DURATION:
            name = follow(find(field, _FIELD_NAME))
            unit = find(follow(find(field, _FIELD_TYPE)), _DURATION_UNIT)
            power = number(unit, 1) if unit else _MILLISECONDS
            ticks[message[name + 4 : name + 4 + number(name)].decode()] = 1000**power
    return ticks

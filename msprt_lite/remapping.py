"""Rearrange a snapshot's fields for channels that were added, dropped or reordered."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


def get_source_indexes(
    stored_labels: "list[t.Any]", labels: "list[t.Any]", has_none_column: bool
) -> "list[int | None]":
    """For each column, its index in the snapshot; None for a new channel."""
    indexes = {stored_labels[i]: i for i in range(len(stored_labels))}
    return [indexes.get(label) for label in labels] + [len(stored_labels)] * has_none_column


def remap_value(field: str, value: "t.Any", source_indexes: "list[int | None]") -> "t.Any":
    """A new channel starts with the lowest stored value."""
    if field[0] == "@":
        is_kept = value is not None and value in source_indexes
        return source_indexes.index(value) if is_kept else None
    if field[0] != "*" or not value:
        return value
    if field[1] == "*":
        return [remap_value(field[1:], row, source_indexes) for row in value]
    lowest = None if None in value else min(value)
    # Some lists have no entry for "none of these".
    return [lowest if i is None else value[i] for i in source_indexes if (i or 0) < len(value)]

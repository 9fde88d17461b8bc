"""Marks: small tables that describe what is drawn. docs/architecture.md lists their columns.

A column is one value for the whole mark, or one per row. Marks with the same name in neighbouring
steps are one track, and the player moves their rows from one to the other.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# The kind of mark in each layer, in drawing order.
LAYERS = {
    "surface": "image",
    "regions": "box",
    "areas": "area",
    "curves": "path",
    "rules": "segment",
    "cards": "box",
    "bars": "box",
    "dots": "dot",
    "lines": "path",
    "pins": "dot",
    "text": "text",
}


@dataclass(frozen=True, eq=False)
class Mark:
    layer: str
    columns: Mapping[str, Any]
    # The initial column values when the mark appears, if they are not those of the previous step.
    start: Mapping[str, Any] = field(default_factory=dict)

    def with_columns(self, **columns: Any) -> Mark:
        return Mark(self.layer, {**self.columns, **columns}, self.start)

    def with_start(self, **start: Any) -> Mark:
        return Mark(self.layer, self.columns, start)


Marks = dict[str, Mark]


def create_mark(layer: str, x: Any, y: Any, **columns: Any) -> Mark:
    """Dots, text, or the corners of one path or area."""
    return Mark(layer, {"x": x, "y": y, **columns})


def create_span(layer: str, x: Any, y: Any, x1: Any, y1: Any, **columns: Any) -> Mark:
    """Boxes or segments, from (x, y) to (x1, y1)."""
    return create_mark(layer, x, y, x1=x1, y1=y1, **columns)


def create_text(x: Any, y: Any, text: Any, **columns: Any) -> Mark:
    return create_mark("text", x, y, text=text, **columns)


def create_mark_from_rows(layer: str, rows: list[dict[str, Any]]) -> Mark:
    """One mark from rows that all have the same columns."""
    return Mark(layer, {key: [row[key] for row in rows] for key in rows[0]} if rows else {"x": []})

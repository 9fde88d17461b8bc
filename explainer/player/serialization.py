"""Serializes a timeline for the player. js/timeline.js decodes it, and js/types.d.ts lists its keys.

The layout is a little-endian uint32 with the byte length of a JSON header, the header, and then the arrays
that the header refers to. Each array starts at a multiple of 8 bytes.
"""

import json
import struct
from collections import defaultdict
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from explainer.animation.marks import LAYERS, Mark
from explainer.animation.timeline import Scrub, Step, Timeline
from explainer.bidi import isolate_rtl_runs
from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import RoundedNumbers
from explainer.plotting.theme import SHAPES, THEMES

_HEADER_LENGTH = struct.Struct("<I")
_ALIGNMENT_BYTES = 8
_MIN_BINARY_LIST_LENGTH = 12  # a shorter list is smaller as JSON

# A column is multiplied by its scale and rounded to integers. Columns that are not listed have scale 1.
_POSITION_SCALE = 8
_COLUMN_SCALES = {
    **dict.fromkeys(("x", "y", "x1", "y1", "base", "size", "width", "dragged_width"), _POSITION_SCALE),
    **dict.fromkeys(("order", "reveal_limit"), _POSITION_SCALE),
    **dict.fromkeys(("alpha", "fill_alpha", "saturation"), 100),
}
_INTEGER_LIMITS = {"int8": 2**7, "int16": 2**15, "int32": 2**31}


class _ArrayInfo(NamedTuple):
    dtype: str
    byte_offset: int
    length: int
    scale: int


def serialize_timeline(timeline: Timeline) -> bytes:
    serializer = _Serializer(timeline)
    header = {
        "steps": [serializer.serialize_step(step) for step in timeline.steps],
        "panes": [pane._asdict() for pane in timeline.panes],
        "phases": timeline.phases,
        "chapter_name": timeline.chapter_name,
        "first_step_index": timeline.first_step_index,
        "attribution": _isolate_text(timeline.attribution),
        "layer_kinds": dict(LAYERS),
        "themes": dict(THEMES),
        "markers": SHAPES,
        "marks": serializer.marks,
        "formula_templates": serializer.formula_templates,
        "arrays": serializer.arrays,
    }
    encoded = json.dumps(header, separators=(",", ":"), allow_nan=False, default=np.generic.item).encode()
    encoded += b" " * (-(_HEADER_LENGTH.size + len(encoded)) % _ALIGNMENT_BYTES)
    return _HEADER_LENGTH.pack(len(encoded)) + encoded + serializer.body


def _isolate_text(value: Any) -> Any:
    """Isolate the right-to-left runs of a string, or of each string in a sequence."""
    if isinstance(value, str):
        # No-break spaces keep an isolate on one line, since an SVG holds each line as a separate text.
        return isolate_rtl_runs(value, space="\N{NO-BREAK SPACE}")
    return [_isolate_text(item) for item in value]


def _restrict_row_formulas(timeline: Timeline) -> dict[FormulaTemplate, FormulaTemplate]:
    """Map each row formula to a copy with only the rows that its steps plot, so that no other row leaks."""
    # Steps share most of their `row` columns, so these are deduplicated by identity.
    row_columns: dict[FormulaTemplate, dict[int, Any]] = defaultdict(dict)
    for step in timeline.steps:
        if step.row_formula:
            columns = (mark.columns.get("row") for marks in step.scene.values() for mark in marks.values())
            row_columns[step.row_formula].update({id(rows): rows for rows in columns if rows is not None})
    restricted_formulas = {}
    for formula, columns_by_id in row_columns.items():
        row_indices = np.unique(np.hstack([-1, *columns_by_id.values()]))
        restricted_formulas[formula] = formula.restrict_to_rows(row_indices[row_indices >= 0])
    return restricted_formulas


class _Serializer:
    """Stores each distinct mark, formula template and array once. The `_add` methods return references."""

    def __init__(self, timeline: Timeline) -> None:
        self.marks: list[dict[str, Any]] = []
        self.formula_templates: list[list[Any]] = []
        self.arrays: list[_ArrayInfo] = []
        self.body = bytearray()
        self._row_formulas = _restrict_row_formulas(timeline)
        self._mark_indices: dict[Mark, int] = {}
        self._mark_indices_by_content: dict[str, int] = {}
        self._template_indices: dict[FormulaTemplate, int] = {}
        self._array_indices: dict[tuple[int, bytes], int] = {}

    def serialize_step(self, step: Step) -> dict[str, Any]:
        return {
            "title": _isolate_text(step.title),
            "caption": _isolate_text(step.caption),
            "formula": _isolate_text(step.formula),
            "phase": step.phase,
            "chapter": step.chapter,
            "tree_id": step.tree_id,
            "row_index": step.row_index,
            "attribution": step.attribution and _isolate_text(step.attribution),
            "scrub": step.scrub and self._serialize_scrub(step.scrub),
            "scene": {
                pane_name: {track_name: self._add_mark(mark) for track_name, mark in marks.items()}
                for pane_name, marks in step.scene.items()
            },
            "row_formula": step.row_formula and self._add_template(self._row_formulas[step.row_formula]),
            "actions": [_isolate_text(action.label) for action in step.actions],
            "clickable_pane": step.clickable and step.clickable.pane,
        }

    def _serialize_scrub(self, scrub: Scrub) -> dict[str, Any]:
        return {
            "handles": [
                {"pane": pane_name, "axis": axis, "positions": self._add_array(positions, _POSITION_SCALE)}
                for pane_name, axis, positions in scrub.handles
            ],
            "formula": self._add_template(scrub.formula),
            "initial_index": scrub.initial_index,
        }

    def _add_mark(self, mark: Mark) -> int:
        if mark not in self._mark_indices:
            serialized_mark = {
                "layer": mark.layer,
                "columns": self._serialize_columns(mark.columns),
                "start": self._serialize_columns(mark.start),
            }
            index = self._mark_indices_by_content.setdefault(repr(serialized_mark), len(self.marks))
            if index == len(self.marks):
                self.marks.append(serialized_mark)
            self._mark_indices[mark] = index
        return self._mark_indices[mark]

    def _serialize_columns(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        serialized: dict[str, Any] = {}
        for name, column in columns.items():
            if name == "text" and len(column):
                serialized[name] = _isolate_text(column)
            elif isinstance(column, str | int):
                serialized[name] = column
            elif isinstance(column, list) and len(column) < _MIN_BINARY_LIST_LENGTH:
                serialized[name] = [
                    cell if isinstance(cell, str) else round(float(cell), 2) for cell in column
                ]
            elif isinstance(column, list) and isinstance(column[0], str):
                serialized[name] = column
            elif isinstance(column, list) or np.ndim(column):
                serialized[name] = self._add_array(column, _COLUMN_SCALES.get(name, 1))
            else:
                serialized[name] = round(float(column), 2)
        return serialized

    def _add_template(self, template: FormulaTemplate) -> int:
        if template not in self._template_indices:
            self._template_indices[template] = len(self.formula_templates)
            self.formula_templates.append([self._serialize_template_part(part) for part in template.parts])
        return self._template_indices[template]

    def _serialize_template_part(self, part: Any) -> Any:
        if not isinstance(part, RoundedNumbers):
            return _isolate_text(part)
        return {
            "scaled_integers": self._add_array(part.scaled_integers),
            "decimals": self._add_array(part.decimals),
            "parenthesize_negatives": part.parenthesize_negatives,
        }

    def _add_array(self, values: Any, scale: int = 1) -> dict[str, int]:
        """Store `values * scale`, rounded, in the smallest dtype that holds it."""
        values = np.asarray(values, float)
        key = (scale, sha256(values.tobytes()).digest())  # the bytes would be 4 to 8 times the output
        if key not in self._array_indices:
            integers = np.rint(values * scale)
            max_magnitude = np.abs(integers).max(initial=0)
            if not np.isfinite(max_magnitude):
                raise ValueError("A mark's column contains NaN or infinity.")
            dtype = next(
                (name for name, limit in _INTEGER_LIMITS.items() if max_magnitude < limit), "float64"
            )
            self._array_indices[key] = len(self.arrays)
            self.arrays.append(_ArrayInfo(dtype, len(self.body), len(integers), scale))
            self.body += integers.astype(np.dtype(dtype).newbyteorder("<")).tobytes()
            self.body += bytes(-len(self.body) % _ALIGNMENT_BYTES)
        return {"array": self._array_indices[key]}

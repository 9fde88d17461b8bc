"""A user's table, and the selection of its target and features."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from explainer.datasets.column_summary import ColumnSummary, summarize_column
from explainer.datasets.dataset import Dataset
from explainer.datasets.encoding import encode_frame, is_class_like
from explainer.datasets.sizes import MAX_CLASS_COUNT
from explainer.errors import InputError
from explainer.io import RawTable, ReadOptions, is_data_frame, read_bytes, read_data_frame, read_file
from explainer.io.type_inference import TypedTable, infer_types
from explainer.text import format_count, join_with_conjunction, quote_value

_TARGET_NAME = re.compile(
    r"target|label|class|y|outcome|response|species|survived|churn(ed)?|diagnosis", re.IGNORECASE
)
_MAX_LISTED_NAME_COUNT = 20
_MAX_LISTED_UNUSED_COUNT = 5
_ENCODING_NAMES = {
    "ascii": "ASCII",
    "cp1252": "Windows-1252",
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
}


@dataclass(frozen=True, eq=False)
class Table:
    """Construction only locates the cells. Types are inferred on first use of `frame` or `columns`."""

    raw: RawTable
    name: str = "your table"
    _dataset_cache: dict[Any, Dataset] = field(default_factory=dict, repr=False, init=False)

    @classmethod
    def from_source(cls, data: Any, options: ReadOptions = ReadOptions()) -> Table:
        """`data` is a path, or a pandas or polars frame."""
        if not is_data_frame(data):
            path = Path(data).expanduser()
            return cls(read_file(path, options), path.name)
        options.check_applicable("a data frame")
        raw = read_data_frame(data)
        attributes = data.attrs if isinstance(data, pd.DataFrame) else {}
        if "file_name" not in attributes:
            return cls(raw)
        # The frame comes from read_table, and gives the same lesson as its file.
        raw = replace(raw, notes=tuple(attributes.get("notes", ())), declared_target=attributes.get("target"))
        return cls(raw, str(attributes["file_name"]))

    @classmethod
    def from_bytes(cls, name: str, content: bytes, options: ReadOptions = ReadOptions()) -> Table:
        return cls(read_bytes(name, content, options), name)

    def __reduce__(self) -> tuple[type[Table], tuple[RawTable, str]]:
        """Pickle the fields without the caches."""
        return type(self), (self.raw, self.name)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def _typed(self) -> TypedTable:
        return infer_types(self.raw)

    @property
    def frame(self) -> pd.DataFrame:
        """Float, datetime and category columns. An unreadable column is all missing."""
        return self._typed.frame

    @property
    def notes(self) -> tuple[str, ...]:
        return self.raw.notes + self._typed.notes

    @cached_property
    def columns(self) -> dict[str, ColumnSummary]:
        errors = self._typed.errors
        is_only_feature = self.frame.shape[1] <= 2
        return {
            name: ColumnSummary(name, "unreadable", errors[name], 0)
            if name in errors
            else summarize_column(name, values, is_only_feature)
            for name, values in self.frame.items()
        }

    def check_readable(self, column_names: Collection[str] | None = None) -> None:
        """Raise the error of the first unreadable column among `column_names`, by default among all."""
        for name, message in self._typed.errors.items():
            if column_names is None or name in column_names:
                raise InputError(message)

    @property
    def default_target(self) -> str:
        return self.propose_target()

    def propose_target(self, excluded: Collection[str] = ()) -> str:
        """Return the declared target, or one with a name such as “label”, or the last suitable column."""
        names = [name for name in self.columns if name not in excluded]
        if self.raw.declared_target in names:
            return self.raw.declared_target
        typed_names = [
            name for name in names if self.columns[name].kind in ("number", "category", "unreadable")
        ]
        candidates = list(filter(self._is_suitable_target, typed_names))
        conventional_names = list(filter(_TARGET_NAME.fullmatch, candidates))
        return (conventional_names or candidates or typed_names or names or [""])[-1]

    def is_named_as_target(self, name: str) -> bool:
        return name == self.raw.declared_target or bool(_TARGET_NAME.fullmatch(name))

    def _is_suitable_target(self, name: str) -> bool:
        """An unreadable column qualifies, so that its error is reported and no other is predicted instead."""
        values = self.frame[name]
        if self.columns[name].kind == "category":
            return 1 < len(values.cat.categories) <= MAX_CLASS_COUNT
        return self.columns[name].kind == "unreadable" or values.min() < values.max()

    def resolve_target(self, target: Any, drop: Collection[str] = ()) -> str:
        """Return the column that `target` names, or for None the proposed one outside `drop`."""
        if target is None:
            target = self.propose_target({self.find_column(name, "drop") for name in drop})
        return self.find_column(target, "target")

    def find_column(self, name: Any, role: str) -> str:
        """Return the column with this name, ignoring case if there is no exact match."""
        names = list(self.raw.cells.columns)
        if name is not None and str(name) in names:
            return str(name)
        key = str(name).strip().casefold()
        matches = [candidate for candidate in names if candidate.strip().casefold() == key]
        if name is not None and len(matches) == 1:
            return matches[0]
        message = f"{role} must name a column ({_format_names(names)})"
        if name is None:
            raise InputError(f"{message}.")
        suggestions = difflib.get_close_matches(str(name)[:100], names, n=1)
        hint = f" Did you mean {quote_value(suggestions[0])}?" if suggestions else ""
        raise InputError(f"{message}, not {name!r}.{hint}")

    def list_tasks(self, target: str) -> list[str]:
        """Return the tasks that the column `target` allows, with the default first."""
        values = self.frame[target].dropna()
        if isinstance(values.dtype, pd.CategoricalDtype):
            return ["classification"]
        if values.dtype.kind == "M" or values.nunique() > MAX_CLASS_COUNT:
            return ["regression"]
        return ["classification", "regression"] if is_class_like(values) else ["regression", "classification"]

    def select_features(
        self, target: str, keep: Collection[str] = (), drop: Collection[str] = ()
    ) -> list[str]:
        included = {self.find_column(name, "keep") for name in keep}
        excluded = {target, *(self.find_column(name, "drop") for name in drop)}
        return [
            name
            for name, column in self.columns.items()
            if name not in excluded and (column.is_usable or name in included)
        ]

    def to_dataset(
        self, target: Any, task: str | None = None, keep: tuple[str, ...] = (), drop: tuple[str, ...] = ()
    ) -> Dataset:
        """The latest result is cached, so that refits share its sorted columns. `target` may be None."""
        target_name = self.resolve_target(target, drop)
        key = target_name, task, keep, drop, target is None
        if (data := self._dataset_cache.get(key)) is None:
            data = self._encode_dataset(*key)
            self._dataset_cache.clear()
            self._dataset_cache[key] = data
        return data

    def _encode_dataset(
        self, target: str, task: str | None, keep: tuple[str, ...], drop: tuple[str, ...], is_proposed: bool
    ) -> Dataset:
        features = self.select_features(target, keep, drop)
        self.check_readable({target, *features})
        unused_notes = self._list_unused_columns({target, *features})
        if not features:
            raise InputError(
                " ".join([f"The table needs at least one column besides “{target}”.", *unused_notes])
            )
        notes = [*self.notes, *unused_notes]
        if is_proposed:
            notes.append(
                f"Predicting “{target}”, since no target was given. Set target to choose another column."
            )

        has_target = self.frame[target].notna().to_numpy()
        row_count = int(has_target.sum())
        if row_count < 2:
            raise InputError(
                f"The table has {format_count(row_count, 'row')} with a value for “{target}”. "
                "A model needs at least 2."
            )
        if row_count < len(has_target):
            notes.append(f"Left out {format_count(len(has_target) - row_count, 'row')} with no “{target}”.")
        data = encode_frame(self.frame.loc[has_target, [*features, target]], target, task, notes)
        return replace(data, source=self.name, notes=tuple(notes))

    def _list_unused_columns(self, used_names: Collection[str]) -> list[str]:
        """Return a note on the ID and text columns outside `used_names`, if there are any."""
        phrases = [
            f"“{name}” ({column.kind})"
            for name, column in self.columns.items()
            if not column.is_usable and name not in used_names
        ]
        if len(phrases) > _MAX_LISTED_UNUSED_COUNT:
            phrases[_MAX_LISTED_UNUSED_COUNT:] = [f"{len(phrases) - _MAX_LISTED_UNUSED_COUNT:,} more"]
        return [f"Left out {join_with_conjunction(phrases)}."] if phrases else []

    def iter_description_lines(self) -> Iterator[str]:
        """Yield the lines that `treereel describe` prints."""
        self.check_readable()
        summary = [format_count(len(self.frame), "row"), format_count(len(self.columns), "column")]
        if self.raw.encoding:
            summary.append(f"encoding {_ENCODING_NAMES.get(self.raw.encoding, self.raw.encoding)}")
        if self.raw.sheet:
            summary.append(f"sheet “{self.raw.sheet}”")
        yield ", ".join(summary)
        name_width = max(map(len, self.columns), default=0)
        for column in self.columns.values():
            line = f"{column.name:<{name_width}}  {column.kind:<8}  {column.value_summary}"
            yield f"{line}; {format_count(column.missing_count, 'gap')}" if column.missing_count else line
        if len(self.raw.sheet_names) > 1:
            yield f"The sheets are {join_with_conjunction(list(map(quote_value, self.raw.sheet_names)))}."
        yield from self.notes


def read_table(
    path: str | PathLike[str],
    header: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a delimited text, ARFF, Excel or Parquet file, with numbers, dates and categories as such.

    `header`, `sheet` and `encoding` override what is detected; see `ReadOptions`.
    `attrs["notes"]` lists what was skipped or merged.
    """
    table = Table.from_source(path, ReadOptions(header, sheet, encoding))
    table.check_readable()
    frame = table.frame
    for name, column in table.columns.items():
        values = frame[name]
        if values.dtype.kind == "f":
            if (values.abs() < 2**53).all() and (values == values.round()).all():
                frame[name] = values.astype(int)
        elif not column.is_usable:
            frame[name] = values.astype(str)
    frame.attrs.update(notes=list(table.notes), file_name=table.name)
    if table.raw.declared_target:
        frame.attrs["target"] = table.raw.declared_target
    return frame


def _format_names(names: list[str]) -> str:
    """The last names are listed too, because the target is usually among them."""
    if len(names) > _MAX_LISTED_NAME_COUNT:
        end_count = _MAX_LISTED_NAME_COUNT // 2
        names = [*names[:end_count], "…", *names[-end_count:]]
    return ", ".join(names)

"""Parsing of uploaded files. It runs in the visitor's worker process, and caches the latest results."""

from dataclasses import dataclass, replace
from functools import lru_cache

from explainer.adapters import ImportedModel, read_model
from explainer.adapters.model_with_data import ModelWithData
from explainer.adapters.table_binding import bind_table, propose_target
from explainer.app import worker
from explainer.app.uploads import NO_TARGET, UploadedFile, Uploads
from explainer.datasets import Table
from explainer.datasets.table import ColumnSummary
from explainer.errors import InputError
from explainer.io import ReadOptions


@dataclass(frozen=True)
class TableSummary:
    """What was read from the table. `target` and `task` are the values in effect, proposed or chosen."""

    row_count: int
    columns: tuple[ColumnSummary, ...]
    notes: tuple[str, ...]
    has_header: bool
    encoding: str | None
    sheet: str | None
    sheet_names: tuple[str, ...]
    target: str
    tasks: tuple[str, ...]
    task: str | None


@dataclass(frozen=True)
class UploadSummary:
    """An error is set where the file cannot be parsed at all."""

    table: TableSummary | None = None
    table_error: str = ""
    model_error: str = ""


def summarize_uploads(uploads: Uploads) -> UploadSummary:
    try:
        if uploads.model:
            _load_model(uploads.model.file)
    except InputError as error:
        return UploadSummary(model_error=str(error))
    try:
        return UploadSummary(_summarize_table(uploads) if uploads.table else None)
    except InputError as error:
        return UploadSummary(table_error=str(error))


def load_table(uploads: Uploads) -> Table:
    assert uploads.table
    return _parse_table(uploads.table.file, uploads.table.read_options)


@lru_cache(maxsize=1)
def resolve_target(uploads: Uploads) -> str:
    """Return the chosen target, or else the proposed one. With a model it can be NO_TARGET."""
    assert uploads.table
    table, target = load_table(uploads), uploads.table.target
    if target is not None and (target != NO_TARGET or uploads.model):
        return target
    if uploads.model is None:
        return table.default_target
    return propose_target(_load_model(uploads.model.file), table, uploads.model.options) or NO_TARGET


@lru_cache(maxsize=1)
def bind_model(uploads: Uploads) -> ModelWithData:
    assert uploads.model
    options = replace(uploads.model.options, target=resolve_target(uploads) or None)
    return bind_table(_load_model(uploads.model.file), load_table(uploads), options)


def _summarize_table(uploads: Uploads) -> TableSummary:
    assert uploads.table
    table = load_table(uploads)
    if not table.columns:
        raise InputError("The file has no column of numbers, dates or text.")
    target = resolve_target(uploads)
    try:
        tasks = tuple(table.list_tasks(target)) if target else ()
    except InputError:  # the build reports why the target column is unreadable
        tasks = ()
    return TableSummary(
        row_count=len(table.raw.cells),
        columns=tuple(table.columns.values()),
        notes=table.notes,
        has_header=table.raw.has_header,
        encoding=table.raw.encoding,
        sheet=table.raw.sheet,
        sheet_names=table.raw.sheet_names,
        target=target,
        tasks=tasks,
        task=uploads.table.task or next(iter(tasks), None),
    )


@lru_cache(maxsize=1)
def _parse_table(file: UploadedFile, options: ReadOptions) -> Table:
    return Table.from_bytes(file.name, worker.file_contents[file.token], options)


@lru_cache(maxsize=1)
def _load_model(file: UploadedFile) -> ImportedModel:
    return read_model(worker.file_contents[file.token])

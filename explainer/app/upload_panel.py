"""The panel that describes the uploaded table and model, and changes how they are read."""

import html
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import panel as pn

from explainer.app.session import Display, Session
from explainer.app.state import UPLOAD
from explainer.app.upload_reader import TableSummary
from explainer.app.uploads import NO_TARGET, TableUpload, Uploads
from explainer.app.widgets import (
    CSS,
    WIDGET_LAYOUT,
    BoundWidget,
    create_button,
    create_html_pane,
    format_element,
)
from explainer.io import ReadOptions
from explainer.lessons.parameters import join_names, split_names
from explainer.text import format_count, quote_value

MAX_LISTED_ITEMS = 200
HEADER_OPTIONS = {"Detect": None, "First row": True, "None": False}
ENCODING_OPTIONS = {
    "Unicode or Western European": None,
    "UTF-8": "utf-8",
    "Western European (Windows-1252)": "cp1252",
    "Central European (Windows-1250)": "cp1250",
    "Cyrillic (Windows-1251)": "cp1251",
    "Greek (Windows-1253)": "cp1253",
    "Turkish (Windows-1254)": "cp1254",
    "Hebrew (Windows-1255)": "cp1255",
    "Arabic (Windows-1256)": "cp1256",
    "Baltic (Windows-1257)": "cp1257",
    "Thai (Windows-874)": "cp874",
    "Mac Roman": "mac_roman",
    "Japanese (Shift JIS)": "cp932",
    "Korean (Windows-949)": "cp949",
    "Simplified Chinese (GB 18030)": "gb18030",
    "Traditional Chinese (Big5)": "cp950",
}


def _create_select(label: str, on_change: Callable[[Any], None], **options: Any) -> BoundWidget:
    return BoundWidget(pn.widgets.Select(label=label, **options, **WIDGET_LAYOUT), on_change)


def _create_text_input(label: str, placeholder: str, on_change: Callable[[str], None]) -> BoundWidget:
    return BoundWidget(pn.widgets.TextInput(label=label, placeholder=placeholder, **WIDGET_LAYOUT), on_change)


class ReadOptionWidgets:
    """`on_change` receives the changed field of `ReadOptions` as a keyword argument."""

    def __init__(self, on_change: Callable[..., None]) -> None:
        self._header = _create_select(
            "Column names", lambda value: on_change(header=value), options=HEADER_OPTIONS
        )
        self._sheet = _create_select("Sheet", lambda value: on_change(sheet=value), options=[])
        self._encoding = _create_select(
            "Encoding", lambda value: on_change(encoding=value), options=ENCODING_OPTIONS
        )
        self.objects = [self._header.widget, self._sheet.widget, self._encoding.widget]

    def show_options(self, options: ReadOptions, summary: TableSummary | None) -> None:
        sheet_names = list(summary.sheet_names) if summary else []
        self._header.set_value(options.header)
        self._sheet.set_value(summary and summary.sheet, options=sheet_names, visible=len(sheet_names) > 1)
        self._encoding.set_value(options.encoding, visible=summary is None or summary.encoding is not None)


class TableSection:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._summary: TableSummary | None = None
        self._title, self._report = create_html_pane(), create_html_pane()
        self._target = _create_select(
            "Target", lambda name: self._change_table(target=name, task=None), options=[]
        )
        self._task = _create_select("Task", lambda task: self._change_table(task=task), options=[])
        self._read_options = ReadOptionWidgets(self._change_read_options)
        self._columns = BoundWidget(pn.widgets.CheckBoxGroup(**WIDGET_LAYOUT), self._select_columns)
        self.layout = pn.Column(
            self._title,
            create_button("Remove the table", lambda: session.set_table(None)),
            self._target.widget,
            self._task.widget,
            *self._read_options.objects,
            self._report,
            create_html_pane("<h3>Columns to use</h3>"),
            self._columns.widget,
            **WIDGET_LAYOUT,
        )

    def show_table(self, display: Display) -> None:
        uploads, summary = display.state.uploads, display.table_summary
        self._summary = summary
        if uploads.table is None or summary is None:
            return
        names = [column.name for column in summary.columns]
        used_names = [
            column.name
            for column in summary.columns
            if (column.is_usable or column.name in uploads.table.keep)
            and column.name not in uploads.table.drop
        ]
        target_options = {name: name for name in names}
        if uploads.model:
            target_options["(no target)"] = NO_TARGET
        notes = display.result.notes if display.state.dataset == UPLOAD else summary.notes
        self._title.object = format_element("h2", uploads.table.file.name)
        self._target.set_value(summary.target, options=target_options)
        self._task.set_value(summary.task, options=list(summary.tasks), visible=bool(summary.tasks))
        self._read_options.show_options(uploads.table.read_options, summary)
        self._report.object = _format_report(summary, notes)
        self._columns.set_value(used_names, options=names)

    def _change_table(self, **changes: Any) -> None:
        if table := self._session.state.uploads.table:
            self._session.set_table(replace(table, **changes))

    def _change_read_options(self, **changes: Any) -> None:
        if table := self._session.state.uploads.table:
            _read_again(self._session, table, changes)

    def _select_columns(self, used_names: Sequence[str]) -> None:
        columns, used = self._summary.columns if self._summary else (), set(used_names)
        self._change_table(
            keep=tuple(column.name for column in columns if not column.is_usable and column.name in used),
            drop=tuple(column.name for column in columns if column.is_usable and column.name not in used),
        )


class UnreadableTableSection:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._title = create_html_pane()
        self._read_options = ReadOptionWidgets(self._change_read_options)
        discard_button = create_button("Discard this file", session.discard_unreadable_table)
        self.layout = pn.Column(self._title, *self._read_options.objects, discard_button, **WIDGET_LAYOUT)

    def show_table(self, table: TableUpload) -> None:
        self._title.object = format_element("p", f"{quote_value(table.file.name)} could not be read.", "note")
        self._read_options.show_options(table.read_options, None)

    def _change_read_options(self, **changes: Any) -> None:
        if table := self._session.unreadable_table:
            _read_again(self._session, table, changes)


class ModelSection:
    """Offers the fields of `ModelOptions`, which a model file does not store."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._title = create_html_pane()
        self._sample_weight = _create_select(
            "Training weights (sample_weight)",
            lambda name: self._change_options(sample_weight=name),
            options=[],
        )
        self._base_margin = _create_text_input(
            "Training offset (base_margin)",
            "a column, or one per class",
            lambda text: self._change_options(base_margin=text.strip() or None),
        )
        self._missing = _create_text_input("Value that means missing", "such as -999", self._change_missing)
        self._feature_names = _create_text_input(
            "Feature names",
            "in training order, between commas",
            lambda text: self._change_options(feature_names=split_names(text) or None),
        )
        self._class_names = _create_text_input(
            "Class names",
            "in the model's order, between commas",
            lambda text: self._change_options(class_names=split_names(text) or None),
        )
        fields = (
            self._sample_weight,
            self._base_margin,
            self._missing,
            self._feature_names,
            self._class_names,
        )
        options = pn.Column(*(field.widget for field in fields), visible=False, **WIDGET_LAYOUT)
        buttons = pn.Row(
            create_button("Remove the model", lambda: session.set_model(None)),
            create_button("Training options", lambda: setattr(options, "visible", not options.visible)),
        )
        self.layout = pn.Column(self._title, buttons, options, **WIDGET_LAYOUT)

    def show_model(self, display: Display) -> None:
        model, summary = display.state.uploads.model, display.table_summary
        if model is None:
            return
        names = {column.name: column.name for column in summary.columns} if summary else {}
        if model.options.sample_weight:
            names[model.options.sample_weight] = model.options.sample_weight
        self._title.object = format_element("h2", model.file.name)
        self._sample_weight.set_value(model.options.sample_weight, options={"(none)": None, **names})
        self._base_margin.set_value(model.options.base_margin or "")
        self._missing.set_value("" if model.options.missing is None else f"{model.options.missing:.15g}")
        self._feature_names.set_value(join_names(model.options.feature_names or ()))
        self._class_names.set_value(join_names(model.options.class_names or ()))

    def _change_missing(self, text: str) -> None:
        try:
            value = float(text.replace("−", "-").strip() or "nan")
        except ValueError:
            return self._session.reject_change(f"missing must be a number, not {quote_value(text)}.")
        return self._change_options(missing=None if math.isnan(value) else value)

    def _change_options(self, **changes: Any) -> None:
        if model := self._session.state.uploads.model:
            self._session.set_model(replace(model, options=replace(model.options, **changes)))


class UploadPanel:
    """It opens when a file arrives. A section exists only while it has a file, which keeps visits light."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.layout = pn.Column(css_classes=["side-panel", "upload-panel"], stylesheets=[CSS], visible=False)
        self.toggle_button = create_button("Target and columns", self._toggle_visibility)
        self.toggle_button.visible = False
        self._close_button = create_button("Close", self._toggle_visibility)
        self._table_section: TableSection | None = None
        self._model_section: ModelSection | None = None
        self._unreadable_section: UnreadableTableSection | None = None
        self._tokens: set[str] = set()

    def show_uploads(self, display: Display, unreadable_table: TableUpload | None) -> None:
        uploads, objects = display.state.uploads, [self._close_button]
        if unreadable_table:
            self._unreadable_section = self._unreadable_section or UnreadableTableSection(self._session)
            self._unreadable_section.show_table(unreadable_table)
            objects.append(self._unreadable_section.layout)
        if uploads.model:
            self._model_section = self._model_section or ModelSection(self._session)
            self._model_section.show_model(display)
            objects.append(self._model_section.layout)
        if uploads.table:
            self._table_section = self._table_section or TableSection(self._session)
            self._table_section.show_table(display)
            objects.append(self._table_section.layout)
        if objects != self.layout.objects:
            self.layout.objects = objects
        tokens = {*uploads.tokens, *Uploads(unreadable_table).tokens}
        if tokens - self._tokens or not tokens:
            self.layout.visible = bool(tokens)
        self.toggle_button.visible = bool(tokens)
        self._tokens = tokens

    def _toggle_visibility(self) -> None:
        self.layout.visible = not self.layout.visible


def _read_again(session: Session, table: TableUpload, changes: dict[str, Any]) -> None:
    """Other read options give other columns, so the target and the column selection are reset."""
    session.set_table(TableUpload(table.file, replace(table.read_options, **changes)))


def _format_report(summary: TableSummary, notes: Sequence[str]) -> str:
    size = f"{format_count(summary.row_count, 'row')} and {format_count(len(summary.columns), 'column')}"
    if len(summary.columns) > MAX_LISTED_ITEMS:
        size += f"; the first {MAX_LISTED_ITEMS} are listed"
    encoding = f" Encoding: {summary.encoding}." if summary.encoding else ""
    paragraphs = [format_element("p", f"{size}.{encoding} Only you can see them.")]
    paragraphs += [format_element("p", note, "note") for note in notes[:MAX_LISTED_ITEMS]]
    rows = [
        f"<tr><th scope='row'>{html.escape(name)}{format_element('small', description)}</th>"
        f"<td>{kind}</td><td>{missing_count:,}</td></tr>"
        for name, kind, description, missing_count in summary.columns[:MAX_LISTED_ITEMS]
    ]
    header = "<tr><th>Column</th><th>Kind</th><th>Missing</th></tr>"
    return f"{''.join(paragraphs)}<table>{header}{''.join(rows)}</table>"

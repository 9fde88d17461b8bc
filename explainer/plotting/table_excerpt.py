"""A sample of a dataset's rows, drawn below a tree diagram that has only its root."""

from collections.abc import Mapping, Sequence

import numpy as np

from explainer.analysis.multi_output import get_output_datasets, offset_class_indices
from explainer.animation.marks import Marks
from explainer.animation.timeline import Pane
from explainer.datasets import Dataset
from explainer.plotting.axes import translate_marks
from explainer.plotting.table import draw_dataset_table, format_column_cells, format_target_cells
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import MUTED, get_class_color

_MAX_ROW_COUNT = 8
_MAX_PRIORITY_ROW_COUNT = 3
_MAX_COLUMN_COUNT = 4
_TARGET_COLUMN_WIDTH = 120
_TOP = 160


class TableExcerpt:
    """Evenly spaced plotted rows with positive weight, up to three of them from `priority_mask`.

    The mask has shape (n_samples,). The attribute `rows` has the selected indices into `data`.
    """

    def __init__(self, pane: Pane, data: Dataset, priority_mask: np.ndarray | None = None) -> None:
        self.pane = pane._replace(height=pane.height - _TOP)
        self.data = data
        has_weight = data.training_data.weight[data.plotted_indices] > 0
        has_priority = has_weight & (False if priority_mask is None else priority_mask[data.plotted_indices])
        priority_rows = _sample_evenly(has_priority, _MAX_PRIORITY_ROW_COUNT)
        other_rows = _sample_evenly(has_weight & ~has_priority, _MAX_ROW_COUNT - len(priority_rows))
        self._row_links = np.union1d(priority_rows, other_rows)  # indices into data.plotted_indices
        self.rows = data.plotted_indices[self._row_links]

    def draw_table(self, columns: Mapping[str, Sequence[str]] | None = None) -> Marks:
        """Draw `columns` and the targets. The default is as many of the dataset's first columns as fit."""
        data = self.data
        heading = f"{len(self.rows)} of its {data.row_noun}s" if len(self.rows) < len(data) else "The table"
        first_output, *other_outputs = get_output_datasets(data)
        if columns is None:
            names = list(dict.fromkeys(feature.column for feature in data.features))
            visible_names = self._select_columns(names, target_count=1 + len(other_outputs))
            columns = {name: format_column_cells(data, name, self.rows) for name in visible_names}
            if len(visible_names) < len(names):
                heading += f", in {len(visible_names)} of {len(names)} columns"
        other_targets = {
            output.target_name: format_target_cells(output, self.rows) for output in other_outputs
        }
        marks = draw_dataset_table(self.pane, heading, first_output, self.rows, {**columns, **other_targets})
        for output in other_outputs:
            if output.task.is_classification:
                mark_name = f"cells of {output.target_name}"
                fill = get_class_color(offset_class_indices(output, output.y[self.rows]))
                marks[mark_name] = marks[mark_name].with_columns(fill=fill)
        marks["picks"] = marks["picks"].with_columns(row=self._row_links)
        if data.task.is_regression:  # this pane has no legend for a color scale
            marks["picks"] = marks["picks"].with_columns(fill=MUTED, saturation=1)
        return translate_marks(marks, "excerpt", dy=_TOP)

    def _select_columns(self, names: list[str], target_count: int) -> list[str]:
        widths = [max(70, measure_text_width(name, bold=True)) + 16 for name in names[:_MAX_COLUMN_COUNT]]
        available_width = self.pane.width - _TARGET_COLUMN_WIDTH * target_count
        fitting_count = np.count_nonzero(np.cumsum(widths) <= available_width)
        return names[: max(2, int(fitting_count))]


def _sample_evenly(mask: np.ndarray, max_count: int) -> np.ndarray:
    """Return at most `max_count` evenly spaced indices at which `mask` is true."""
    indices = np.flatnonzero(mask)
    positions = np.linspace(0, len(indices) - 1, min(max_count, len(indices)))
    return indices[positions.round().astype(int)]

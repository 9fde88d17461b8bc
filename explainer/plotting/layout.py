"""Named grid layouts that divide the content area of the 1280 × 720 frame into panes."""

from dataclasses import dataclass, replace

from explainer.animation.timeline import Pane

CONTENT_LEFT = 32
CONTENT_TOP = 112
CONTENT_WIDTH = 1216
CONTENT_HEIGHT = 510
COLUMN_GAP = 16
ROW_GAP = 2


@dataclass(frozen=True)
class GridLayout:
    """A grid of two rows and two columns. Sizes are in pixels.

    `areas` has one string per row and one digit per cell, like CSS `grid-template-areas`. The digit is the
    index of the pane that covers the cell, so ("02", "12") stacks panes 0 and 1 to the left of pane 2.
    """

    areas: tuple[str, str]
    left_width: int = 600
    bottom_height: int = 180

    def with_bottom_height(self, bottom_height: int) -> GridLayout:
        return replace(self, bottom_height=bottom_height)

    def create_panes(self, *names: str) -> tuple[Pane, ...]:
        """Return one pane per name, in the order of the digits in `areas`."""
        pane_count = len(set("".join(self.areas)))
        if len(names) != pane_count:
            raise ValueError(f"areas={self.areas} needs {pane_count} pane names, got {len(names)}.")
        return tuple(self._create_pane(name, str(index)) for index, name in enumerate(names))

    def _create_pane(self, name: str, digit: str) -> Pane:
        rows = [row for row in (0, 1) if digit in self.areas[row]]
        columns = [column for column in (0, 1) if self.areas[rows[0]][column] == digit]
        top_height = CONTENT_HEIGHT - ROW_GAP - self.bottom_height
        left, width = _compute_extent(columns, CONTENT_WIDTH, self.left_width, COLUMN_GAP)
        top, height = _compute_extent(rows, CONTENT_HEIGHT, top_height, ROW_GAP)
        return Pane(name, CONTENT_LEFT + left, CONTENT_TOP + top, width, height)


def _compute_extent(tracks: list[int], total_size: int, first_size: int, gap: int) -> tuple[int, int]:
    """Return the offset and size of a pane that covers `tracks`, which are row or column indices."""
    start = 0 if 0 in tracks else first_size + gap
    end = total_size if 1 in tracks else first_size
    return start, end - start


FULL_FRAME = GridLayout(("00", "00"))
TWO_COLUMNS = GridLayout(("01", "01"))
TWO_ROWS = GridLayout(("00", "11"), bottom_height=194)
TWO_BY_TWO = GridLayout(("01", "23"), bottom_height=140)
SPLIT_LEFT = GridLayout(("02", "12"), bottom_height=180)
SPLIT_RIGHT = GridLayout(("01", "02"), bottom_height=270)
SPLIT_TOP = GridLayout(("01", "22"), bottom_height=154)
SPLIT_BOTTOM = GridLayout(("00", "12"), bottom_height=280)
LEFT_SIDEBAR = GridLayout(("02", "12"), left_width=392, bottom_height=222)
RIGHT_SIDEBAR = GridLayout(("01", "01"), left_width=708)

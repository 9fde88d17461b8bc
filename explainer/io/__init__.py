"""Reading tables from files and data frames: first the cells as stored, then their types."""

from explainer.io.frame_reader import is_data_frame, read_data_frame
from explainer.io.options import ReadOptions
from explainer.io.raw_table import RawTable
from explainer.io.reader import read_bytes, read_file

__all__ = ["RawTable", "ReadOptions", "is_data_frame", "read_bytes", "read_data_frame", "read_file"]

"""Exceptions and warnings whose messages are displayed to users verbatim."""


class InputError(ValueError):
    """A user's input is invalid. The message names the cause and the fix."""


class UnsuitableTable(InputError):
    """The dataset is valid, but does not meet the requirements of the selected lesson."""


class TableNote(UserWarning):
    """Rows, columns or categories of a table were skipped, merged or excluded."""

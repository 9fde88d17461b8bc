"""Explicit overrides for what the readers otherwise detect."""

from dataclasses import dataclass

from explainer.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """`None` selects the default for each field.

    `header` says whether the first row holds column names. `sheet` is the name or zero-based index of a
    visible worksheet. `encoding` is the name of a Python codec.
    """

    header: bool | None = None
    sheet: str | int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        # pandas users write header=0 for "the first row", which is falsy.
        if not isinstance(self.header, bool | None):
            raise InputError(f"header must be True, False or None, not {self.header!r}.")
        if isinstance(self.sheet, bool) or not isinstance(self.sheet, str | int | None):
            raise InputError(f"sheet must be a name or an index from 0, not {self.sheet!r}.")
        if not isinstance(self.encoding, str | None):
            raise InputError(f"encoding must be a codec name such as cp1251, not {self.encoding!r}.")

    def check_applicable(self, source_description: str, *supported_names: str) -> None:
        """Raise InputError if an option outside `supported_names` would have to be ignored."""
        requested = {
            "header": self.header is False,
            "sheet": self.sheet is not None,
            "encoding": self.encoding is not None,
        }
        for name, is_requested in requested.items():
            if is_requested and name not in supported_names:
                raise InputError(f"{name}={getattr(self, name)!r} does not apply to {source_description}.")

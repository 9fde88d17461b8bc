"""Immutable descriptions of a visitor's uploads. File contents are stored separately, by token."""

from dataclasses import dataclass, field
from uuid import uuid4

from explainer.adapters.table_binding import ModelOptions
from explainer.io import ReadOptions

NO_TARGET = ""


@dataclass(frozen=True)
class UploadedFile:
    name: str
    token: str = field(default_factory=lambda: uuid4().hex)


@dataclass(frozen=True)
class TableUpload:
    """`target` and `task` are None until the visitor overrides the proposed values."""

    file: UploadedFile
    read_options: ReadOptions = field(default_factory=ReadOptions)
    target: str | None = None
    task: str | None = None
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()


@dataclass(frozen=True)
class ModelUpload:
    """`options.target` is unused: the target is that of the `TableUpload`."""

    file: UploadedFile
    options: ModelOptions = field(default_factory=ModelOptions)


@dataclass(frozen=True)
class Uploads:
    table: TableUpload | None = None
    model: ModelUpload | None = None

    @property
    def tokens(self) -> tuple[str, ...]:
        return tuple(upload.file.token for upload in (self.table, self.model) if upload)

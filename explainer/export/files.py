"""Atomic file output."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from explainer.errors import InputError


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield `path.name` in a temporary directory. On success, move all its files to `path.parent`."""
    _reject_directory(path)
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")
    try:
        temporary_directory = TemporaryDirectory(dir=path.parent, prefix=".treereel-")
    except OSError as error:
        raise InputError(f"Cannot write in {path.parent}: {error.strerror}.") from error
    with temporary_directory as directory:
        yield Path(directory, path.name)
        destinations = {source: path.with_name(source.name) for source in sorted(Path(directory).iterdir())}
        for destination in destinations.values():
            _reject_directory(destination)
        for source, destination in destinations.items():
            if destination.exists():
                shutil.copymode(destination, source)  # a private file stays private
            source.replace(destination.resolve())


def _reject_directory(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a directory.")

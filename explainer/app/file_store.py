"""The contents of one visitor's uploaded files."""

from collections.abc import Collection, Iterable
from typing import ClassVar

from explainer.app.builds import SCHEDULER
from explainer.app.uploads import UploadedFile
from explainer.errors import InputError

MAX_TOTAL_BYTES = 2 * 2**30  # across all visitors


class FileStore:
    total_bytes: ClassVar[int] = 0

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}
        self._freed_tokens: set[str] = set()  # a worker that was busy is discarded by a later call

    def add_file(self, name: str, content: bytes) -> UploadedFile:
        if FileStore.total_bytes + len(content) > MAX_TOTAL_BYTES:
            raise InputError(
                f"The server holds its limit of {MAX_TOTAL_BYTES // 2**30} GB of uploads. Try again later."
            )
        file = UploadedFile(name)
        self._contents[file.token] = content
        FileStore.total_bytes += len(content)
        return file

    def get_contents(self, tokens: Iterable[str]) -> dict[str, bytes]:
        return {token: self._contents[token] for token in tokens}

    def retain_files(self, tokens: Collection[str]) -> None:
        """Free every other file, and the worker processes that hold it."""
        for token in self._contents.keys() - tokens:
            FileStore.total_bytes -= len(self._contents.pop(token))
            self._freed_tokens.add(token)
        SCHEDULER.discard_files(self._freed_tokens)

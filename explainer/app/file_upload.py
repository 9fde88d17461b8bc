"""A file upload component that receives a file in chunks. file_upload.js is its browser side.

Panel's file widgets enforce the size limit only in the browser, and decode text themselves.
"""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import param
from panel.custom import JSComponent

from explainer.datasets.sizes import MAX_UPLOAD_BYTES
from explainer.text import quote_value

MAX_FILE_NAME_LENGTH = 200


class FileUpload(JSComponent):
    status = param.String(doc="The button's label during an upload.")

    _esm = files("explainer.app").joinpath("file_upload.js").read_text("utf-8")

    def __init__(
        self, on_file: Callable[[str, bytes], None], on_error: Callable[[str], None], **params: Any
    ) -> None:
        super().__init__(**params)
        self._on_file = on_file
        self._report_error = on_error
        self._file_name = ""
        self._file_size = 0
        self._buffer = bytearray()

    def discard_buffer(self) -> None:
        self._file_name = ""
        self._buffer = bytearray()

    @property
    def _remaining_byte_count(self) -> int:
        return self._file_size - len(self._buffer)

    def _handle_msg(self, data: Any) -> None:
        match data:
            case {"name": str(name), "size": int(size)} if size > MAX_UPLOAD_BYTES:
                self._reject_file(
                    f"{quote_value(name)} is larger than {MAX_UPLOAD_BYTES // 2**20} MB, which is the "
                    "limit for an upload. Take a sample, or use treereel export --data."
                )
            case {"name": str(name), "size": int(size)}:
                self.discard_buffer()
                self._file_name = name[-MAX_FILE_NAME_LENGTH:]
                self._file_size = size
                self._append_chunk(b"")
            case {"chunk": bytes(chunk)} if self._file_name and 0 < len(chunk) <= self._remaining_byte_count:
                self._append_chunk(chunk)
            case _:
                self._reject_file("The file could not be sent. Try it again.")

    def _append_chunk(self, chunk: bytes) -> None:
        self._buffer += chunk
        expects_chunk = self._remaining_byte_count > 0
        if expects_chunk:
            self.status = f"Sending: {len(self._buffer) / self._file_size:.0%}"
        else:
            self.status = ""
            file_name = self._file_name
            content = bytes(self._buffer)
            self.discard_buffer()
            self._on_file(file_name, content)
        self._send_msg({"expects_chunk": expects_chunk})

    def _reject_file(self, message: str) -> None:
        self.discard_buffer()
        self.status = ""
        self._report_error(message)
        self._send_msg({"expects_chunk": False})

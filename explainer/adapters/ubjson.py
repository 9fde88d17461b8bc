"""A decoder for the subset of UBJSON that XGBoost writes.

XGBoost's own parser is native code that allocates whatever length a file declares, so it is not given
untrusted bytes. Here every length is checked against the bytes that remain.
"""

import struct
from typing import Any

import numpy as np

_NUMBER_FORMATS = {b"i": ">b", b"U": ">B", b"I": ">h", b"l": ">i", b"L": ">q", b"d": ">f", b"D": ">d"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def decode_ubjson(content: bytes, max_container_count: int) -> Any:
    """Return the document, with typed arrays as NumPy views. Raise ValueError if it is malformed."""
    return _Decoder(content, max_container_count).read_value()


class _Decoder:
    def __init__(self, content: bytes, max_container_count: int) -> None:
        self.content = content
        self.offset = 0
        self.remaining_container_count = max_container_count

    def read_value(self) -> Any:
        marker = self._read_bytes(1)
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        if marker == b"S":
            return self._read_string()
        if marker not in (b"{", b"["):
            return self._read_number(marker)
        self.remaining_container_count -= 1
        if self.remaining_container_count < 0:
            raise ValueError("it has too many arrays and objects")
        return self._read_object() if marker == b"{" else self._read_array()

    def _read_bytes(self, byte_count: int) -> bytes:
        if byte_count > len(self.content) - self.offset:
            raise ValueError(f"it ends inside the value at byte {self.offset}")
        self.offset += byte_count
        return self.content[self.offset - byte_count : self.offset]

    def _accept_marker(self, marker: bytes) -> bool:
        if not self.content.startswith(marker, self.offset):
            return False
        self.offset += 1
        return True

    def _get_number_format(self, marker: bytes) -> str:
        if marker not in _NUMBER_FORMATS:
            raise ValueError(f"byte {self.offset - 1} is not a UBJSON number marker")
        return _NUMBER_FORMATS[marker]

    def _read_number(self, marker: bytes) -> Any:
        number_format = self._get_number_format(marker)
        return struct.unpack(number_format, self._read_bytes(struct.calcsize(number_format)))[0]

    def _read_length(self) -> int:
        length = self._read_number(self._read_bytes(1))
        if not isinstance(length, int) or length < 0:
            raise ValueError(f"the length before byte {self.offset} is {length}")
        return length

    def _read_string(self) -> str:
        return self._read_bytes(self._read_length()).decode()

    def _read_object(self) -> dict[str, Any]:
        members = {}
        while not self._accept_marker(b"}"):
            key = self._read_string()
            members[key] = self.read_value()
        return members

    def _read_array(self) -> list[Any] | np.ndarray:
        if self._accept_marker(b"$"):
            dtype = np.dtype(self._get_number_format(self._read_bytes(1)))
            if not self._accept_marker(b"#"):
                raise ValueError(f"the typed array at byte {self.offset} has no length")
            return np.frombuffer(self._read_bytes(self._read_length() * dtype.itemsize), dtype)
        if self._accept_marker(b"#"):
            return [self.read_value() for _ in range(self._read_length())]
        elements = []
        while not self._accept_marker(b"]"):
            elements.append(self.read_value())
        return elements

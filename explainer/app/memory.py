"""Keeping a process that builds many lessons about as small as a new one."""

import ctypes
import gc
import platform

import pyarrow

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8  # from glibc's malloc.h


def limit_malloc_arenas() -> None:
    """Call it before any thread starts: `malloc_trim` cannot shrink the arenas of other threads."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    """Return the memory of finished builds to the operating system. Call it between builds.

    Views hold their arrays in reference cycles, and the allocators keep freed memory for reuse.
    """
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    if _GLIBC:
        _GLIBC.malloc_trim(0)

"""Caches expensive results across refits, for the lifetime of their dataset."""

import pickle
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary, ref

from cachetools import LRUCache

from explainer.datasets import Dataset

MAX_CACHE_BYTES = 16 * 2**20
ENTRY_OVERHEAD_BYTES = 2**11  # the key, and the Python objects around the result's arrays


@dataclass(frozen=True, eq=False)
class _CacheEntry:
    dataset_reference: ref[Dataset]
    key: Hashable
    result: Any


class FitCache:
    """Results of all datasets, within `max_bytes` in total. The least recently used is evicted first.

    Only its dataset keeps an entry alive, so the results of an upload are freed with it.
    """

    def __init__(self, max_bytes: int) -> None:
        self._entries: WeakKeyDictionary[Dataset, dict[Hashable, _CacheEntry]] = WeakKeyDictionary()
        self._sizes: LRUCache[ref[_CacheEntry], int] = LRUCache(max_bytes, getsizeof=int)
        self._lock = Lock()

    def get_or_compute[T](self, dataset: Dataset, key: Hashable, compute: Callable[[], T]) -> T:
        """The size of a result is that of its pickle, so it must not hold a view of a larger array."""
        with self._lock:
            if entry := self._entries.get(dataset, {}).get(key):
                self._sizes.get(ref(entry))  # marks it as the most recently used
                return entry.result
        result = compute()
        size = len(pickle.dumps(result)) + ENTRY_OVERHEAD_BYTES
        if size <= self._sizes.maxsize:
            self._insert_entry(dataset, _CacheEntry(ref(dataset), key, result), size)
        return result

    def _insert_entry(self, dataset: Dataset, entry: _CacheEntry, size: int) -> None:
        with self._lock:
            while self._sizes.currsize + size > self._sizes.maxsize:
                self._evict_entry()
            self._entries.setdefault(dataset, {})[entry.key] = entry
            self._sizes[ref(entry)] = size

    def _evict_entry(self) -> None:
        entry_reference, _ = self._sizes.popitem()
        entry = entry_reference()
        if entry is not None and (dataset := entry.dataset_reference()) is not None:
            self._entries[dataset].pop(entry.key, None)


_CACHE = FitCache(MAX_CACHE_BYTES)


@dataclass(frozen=True)
class ScopedFitCache:
    """The shared cache's entries for `dataset`, with keys prefixed by `scope`.

    No key or result may refer to `dataset`, or it would never be freed.
    """

    dataset: Dataset
    scope: tuple[Hashable, ...] = ()

    def with_scope(self, *scope: Hashable) -> ScopedFitCache:
        return replace(self, scope=(*self.scope, *scope))

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        return _CACHE.get_or_compute(self.dataset, (*self.scope, key), compute)

# Feature-parallel tree building. Each thread scans its own features, and at every node all threads adopt
# the best split that any of them found.
# Depends on: criterion (Split).

cdef extern from "<thread>" nogil:
    void yield_thread "std::this_thread::yield"()

cdef enum:
    MAX_THREAD_COUNT = 8
    MAX_SPIN_COUNT = 20000      # iterations after which a waiting thread starts to yield its core


@cython.final
cdef class SplitReducer:
    """A barrier with an all-reduce. All threads must search the same nodes in the same order.

    They do in Newton boosting, because its sums are exact.
    """

    cdef Size thread_count
    cdef Split[2][MAX_THREAD_COUNT] splits  # double-buffered, so no thread overwrites a split being read
    cdef atomic[Size] arrival_count
    cdef atomic[int] is_aborted

    def __cinit__(self, Size thread_count):
        if not 0 < thread_count <= MAX_THREAD_COUNT:
            raise ValueError(f"thread_count must be in [1, {MAX_THREAD_COUNT}], got {thread_count}.")
        self.thread_count = thread_count
        self.arrival_count.store(0)
        self.is_aborted.store(0)

    def abort(self):
        """Release all waiting threads. Call it when a thread fails."""
        self.is_aborted.store(1)

    cdef Split reduce_best_split(self, Size thread_index, Size reduction_index, Split best) noexcept nogil:
        """Wait for all threads and return their best split. The lowest feature wins a tie, as on one thread."""
        cdef Size k, spin_count = 0
        cdef Split* splits = &self.splits[reduction_index % 2][0]
        if self.is_aborted.load():
            return best
        splits[thread_index] = best
        self.arrival_count.fetch_add(1)
        while self.arrival_count.load() < (reduction_index + 1) * self.thread_count:
            if self.is_aborted.load():
                return best
            spin_count += 1
            if spin_count > MAX_SPIN_COUNT:
                yield_thread()
        for k in range(self.thread_count):
            if splits[k].score > best.score or (splits[k].score == best.score and splits[k].feature < best.feature):
                best = splits[k]
        return best

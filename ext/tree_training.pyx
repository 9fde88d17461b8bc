"""Tree training. The includes compile as one translation unit, so that inner loops inline across them.

Each include may use the declarations in this file and in records.pxd, and lists the earlier includes that it
depends on. To follow a fit, read gradient_boosting, tree_builder, splitter and split_scan, in that order.
"""

cimport cython
from libc.math cimport INFINITY, NAN, ceil, exp, exp2, expf, fabs, floor, isnan, log, log2, nextafter
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset
from libcpp.algorithm cimport sort, upper_bound
from libcpp.atomic cimport atomic
from libcpp.queue cimport priority_queue
from libcpp.random cimport mt19937
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from records cimport Candidate, Index, Node, Size, Value, get_child, goes_left, goes_left_at_node

import numpy as np

cdef Node node_prototype
cdef Candidate candidate_prototype
NODE_DTYPE = np.asarray(<Node[:1]> &node_prototype).dtype
CANDIDATE_DTYPE = np.asarray(<Candidate[:1]> &candidate_prototype).dtype
UINT8_DTYPE = np.dtype(np.uint8)
FLOAT64_DTYPE = np.dtype(np.float64)


cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    #define prefetch(address)
    static inline int count_trailing_zeros(unsigned long long word) {
        unsigned long index;
        _BitScanForward64(&index, word);
        return index;
    }
    #else
    #define prefetch __builtin_prefetch
    #define count_trailing_zeros __builtin_ctzll
    #endif
    """
    bint likely(bint) nogil  # a branch hint, which keeps a loop's running sums in registers
    void prefetch(const void* address) nogil
    int count_trailing_zeros(uint64_t word) nogil


cdef object copy_to_array(const void* data, Size count, object dtype):
    """Return a read-only array of shape (count,)."""
    cdef Size byte_count = count * dtype.itemsize
    return np.frombuffer((<const char*> data)[:byte_count], dtype)


include "matrix_reader.pxi"
include "feature_index.pxi"
include "feature_view.pxi"
include "criterion.pxi"
include "absolute_error.pxi"
include "split_scan.pxi"
include "histogram.pxi"
include "categorical.pxi"
include "partitioner.pxi"
include "feature_sampler.pxi"
include "node_statistics.pxi"
include "split_reducer.pxi"
include "splitter.pxi"
include "tree_builder.pxi"
include "bootstrap.pxi"
include "gradient_boosting.pxi"
include "newton_boosting.pxi"

# Reads the columns of a float32 or float64 matrix in any memory layout, without copying the matrix.
# Depends on: no other include.

cdef enum:
    GATHER_FEATURE_COUNT = 8    # features copied in one pass: one cache line of a float64 row
    GATHER_ROW_COUNT = 64       # rows copied in one block, which stays in the cache


cdef struct Column:
    const char* data
    Size stride                 # in bytes
    bint is_float64             # if so, values are rounded to float32 when read


cdef inline Column make_contiguous_column(const Value* values) noexcept nogil:
    return Column(<const char*> values, sizeof(Value), False)


cdef inline Value read_value(Column column, Size index) noexcept nogil:
    cdef const char* address = column.data + index * column.stride
    return <Value> (<const double*> address)[0] if column.is_float64 else (<const Value*> address)[0]


cdef inline bint is_contiguous_float32(Column column) noexcept nogil:
    return column.stride == sizeof(Value) and not column.is_float64


@cython.final
cdef class MatrixReader:
    """`columns` point into `X`, which the caller must keep alive."""

    cdef vector[Column] columns
    cdef Size n_samples
    cdef vector[Value] buffer       # the features in [buffer_start, buffer_end), one after another
    cdef Size buffer_start, buffer_end

    def __cinit__(self, X):
        cdef const Value[:, :] X32
        cdef const double[:, :] X64
        cdef Size feature
        if X.dtype == FLOAT64_DTYPE:
            X64 = X
            for feature in range(X64.shape[1]):
                self.columns.push_back(Column(<const char*> &X64[0, feature], X64.strides[0], True))
        else:
            X32 = X
            for feature in range(X32.shape[1]):
                self.columns.push_back(Column(<const char*> &X32[0, feature], X32.strides[0], False))
        self.n_samples = len(X)

    cdef const Value* gather_feature(self, Size feature) except NULL:
        """Return the feature's n_samples values, contiguous. The pointer is valid until the next call."""
        cdef Column column = self.columns[feature]
        cdef Size row, buffered_feature, block_start = 0, n_samples = self.n_samples
        cdef Value* values
        if is_contiguous_float32(column):
            return <const Value*> column.data
        if not self.buffer_start <= feature < self.buffer_end:
            self.buffer_start = feature
            self.buffer_end = min(feature + GATHER_FEATURE_COUNT, <Size> self.columns.size())
            self.buffer.resize((self.buffer_end - feature) * n_samples)
            while block_start < n_samples:
                for buffered_feature in range(feature, self.buffer_end):
                    column = self.columns[buffered_feature]
                    values = &self.buffer[(buffered_feature - feature) * n_samples]
                    for row in range(block_start, min(block_start + GATHER_ROW_COUNT, n_samples)):
                        values[row] = read_value(column, row)
                block_start += GATHER_ROW_COUNT
        return &self.buffer[(feature - self.buffer_start) * n_samples]

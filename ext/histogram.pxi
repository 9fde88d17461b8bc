# Histograms of the binned features. Unless the index is quantized, a bin is one value and the search is exact.
# Depends on: matrix_reader, feature_index (bins), feature_view (SortedFeatureView), criterion (SplitSearch).

cdef enum:
    NO_HISTOGRAM = -1
    PREFETCH_DISTANCE = 12      # in rows


cdef inline void accumulate_rows(double* histogram, const Index* row_bins, Size bins_per_row, const Index* rows,
                                 Size row_count, const double* row_sums, Size row_stride, Size sum_count,
                                 Size bin_stride) noexcept nogil:
    """Add each row's sums to each of its bins. If bin_stride > sum_count, also increment their row counts."""
    cdef Size i, j, k, target_offset = 1
    cdef const Index* bins
    cdef const double* sums
    cdef double* bin_sums
    cdef double weight, target_sum
    for i in range(row_count):
        if i + PREFETCH_DISTANCE < row_count:
            prefetch(row_bins + bins_per_row * rows[i + PREFETCH_DISTANCE])
            prefetch(row_bins + bins_per_row * rows[i + PREFETCH_DISTANCE] + bins_per_row - 1)
            prefetch(row_sums + row_stride * rows[i + PREFETCH_DISTANCE])
        sums = row_sums + row_stride * rows[i]
        bins = row_bins + bins_per_row * rows[i]
        weight = sums[0]
        target_sum = sums[1]
        if sum_count > row_stride:  # multiclass: sums[1] is the class index
            target_offset = 1 + <Size> target_sum
            target_sum = weight
        for j in range(bins_per_row):
            bin_sums = histogram + bin_stride * bins[j]
            bin_sums[0] += weight
            bin_sums[target_offset] += target_sum
            for k in range(2, row_stride):
                bin_sums[k] += sums[k]
            if bin_stride > sum_count:
                bin_sums[sum_count] += 1


@cython.final
cdef class HistogramPool:
    """Each histogram covers all binned features. A bin holds `sum_count` sums, and then its row count.

    The row count is omitted where the weight can replace it: when every weight is 1, and in Newton
    boosting, whose sums are exact and which only tests whether a bin is empty.
    """

    cdef FeatureIndex index
    cdef Size sum_count, row_stride, bin_stride, count_offset
    cdef Size histogram_size                    # in doubles; 0 if no feature is binned
    cdef vector[vector[double]] histograms
    cdef vector[Size] free_ids
    cdef vector[double] single_feature_histogram
    cdef vector[Index] view_items               # storage for the view that `fill_view` returns
    cdef vector[Size] view_row_counts

    def __cinit__(self, FeatureIndex index, Size sum_count, Size row_stride):
        self.index = index
        self.sum_count = sum_count
        self.row_stride = row_stride
        self.view_items.resize(index.max_feature_bin_count)
        self.view_row_counts.resize(index.max_feature_bin_count)

    cdef void begin_tree(self, bint stores_row_counts) noexcept nogil:
        self.bin_stride = self.sum_count + stores_row_counts
        self.count_offset = self.sum_count if stores_row_counts else 0
        self.histogram_size = self.index.total_bin_count * self.bin_stride

    cdef int allocate_single_feature_histogram(self) except -1:
        self.single_feature_histogram.resize(self.index.total_bin_count * (self.sum_count + 1))
        return 0

    cdef Size build_histogram(self, const Index* rows, Size row_count, const double* row_sums) except -1 nogil:
        """Accumulate `rows` into a histogram from the pool, and return its id."""
        cdef Size histogram_id
        if self.free_ids.empty():
            self.free_ids.push_back(self.histograms.size())
            self.histograms.resize(self.histograms.size() + 1)
        histogram_id = self.free_ids.back()
        self.free_ids.pop_back()
        self.histograms[histogram_id].resize(self.histogram_size)
        memset(self.histograms[histogram_id].data(), 0, self.histogram_size * sizeof(double))
        self.add_rows(self.histograms[histogram_id].data(), self.index.row_bins.data(), self.index.bins_per_row,
                      rows, row_count, row_sums)
        return histogram_id

    cdef double* build_single_feature_histogram(self, Size feature, const Index* rows, Size row_count,
                                                const double* row_sums) noexcept nogil:
        """For a small node that scans only a sample of the features. Return NULL if `feature` is constant."""
        cdef const FeatureInfo* info = &self.index.feature_infos[feature]
        cdef const Index* bin_by_row = &self.index.ranks[feature, 0]
        cdef Size i
        for i in range(1, row_count):
            if bin_by_row[rows[i]] != bin_by_row[rows[0]]:
                break
        else:
            return NULL
        memset(&self.single_feature_histogram[info.bin_start * self.bin_stride], 0,
               (info.bin_end - info.bin_start) * self.bin_stride * sizeof(double))
        self.add_rows(self.single_feature_histogram.data(), bin_by_row, 1, rows, row_count, row_sums)
        return self.single_feature_histogram.data()

    cdef inline void add_rows(self, double* histogram, const Index* row_bins, Size bins_per_row, const Index* rows,
                              Size row_count, const double* row_sums) noexcept nogil:
        """The common layouts are passed as constants, so that the compiler vectorizes the additions."""
        if self.bin_stride == 2:
            accumulate_rows(histogram, row_bins, bins_per_row, rows, row_count, row_sums, 2, 2, 2)
        elif self.sum_count == 2:
            accumulate_rows(histogram, row_bins, bins_per_row, rows, row_count, row_sums, 2, 2, 3)
        elif self.row_stride == 2:
            accumulate_rows(histogram, row_bins, bins_per_row, rows, row_count, row_sums, 2, self.sum_count,
                            self.bin_stride)
        else:
            accumulate_rows(histogram, row_bins, bins_per_row, rows, row_count, row_sums, self.row_stride,
                            self.sum_count, self.bin_stride)

    cdef int release_histogram(self, Size histogram_id) except -1 nogil:
        if histogram_id != NO_HISTOGRAM:
            self.free_ids.push_back(histogram_id)
        return 0

    cdef inline bint should_retain(self, Size row_count) noexcept nogil:
        """Whether accumulating the rows costs more than a subtraction. This also bounds the pool's memory."""
        return row_count * self.index.bins_per_row > self.histogram_size

    cdef void subtract_histogram(self, Size parent_id, Size child_id) noexcept nogil:
        """Turn the parent's histogram into that of the child's sibling."""
        cdef double* parent = self.histograms[parent_id].data()
        cdef const double* child = self.histograms[child_id].data()
        cdef Size i
        for i in range(self.histogram_size):
            parent[i] -= child[i]

    cdef inline bint fill_view(self, SortedFeatureView* view, double* histogram,
                               const SplitSearch* search) noexcept nogil:
        """Make the non-empty bins of view.feature the items of `view`. Return False if there is only one."""
        cdef const FeatureInfo* info = view.info
        cdef Size bin_index, k, item_count = 0, row_count = 0, bin_stride = self.bin_stride
        cdef const double* row_counts = histogram + self.count_offset
        cdef Index* items = self.view_items.data()
        cdef Size* cumulative_row_counts = self.view_row_counts.data()
        cdef bint needs_row_counts = search.criterion != NEWTON
        cdef double remainder
        if info.most_frequent_bin < info.bin_end:  # its sums are the node's minus those of the other bins
            for k in range(bin_stride):
                histogram[bin_stride * info.most_frequent_bin + k] = 0
                remainder = search.node_sums[k] if k < self.sum_count else search.row_count
                for bin_index in range(info.bin_start, info.bin_end):
                    remainder -= histogram[bin_stride * bin_index + k]
                histogram[bin_stride * info.most_frequent_bin + k] = remainder
        for bin_index in range(info.bin_start, info.bin_end):
            items[item_count] = bin_index
            if needs_row_counts:
                row_count += <Size> row_counts[bin_stride * bin_index]
                cumulative_row_counts[item_count] = row_count
            item_count += row_counts[bin_stride * bin_index] > 0
        view[0] = SortedFeatureView(view.feature, items, item_count,
                                    make_contiguous_column(self.index.bin_values.data()), histogram, bin_stride,
                                    cumulative_row_counts, info)
        return item_count > 1

# Preprocesses a feature matrix once for any number of trees: each feature is presorted or binned.
# Depends on: matrix_reader (Column, MatrixReader).

cdef enum:
    MAX_BINS = 128              # per categorical feature, and per numeric feature in trees of any depth
    MAX_SHALLOW_BINS = 1024     # per numeric feature in shallow trees, which scan the bins only a few times

ctypedef uint16_t LocalBin      # a bin's index within its feature


cdef enum FeatureLayout:
    LAYOUT_UNASSIGNED           # another thread indexes this feature: see SplitReducer
    LAYOUT_PRESORTED
    LAYOUT_BINNED


cdef struct FeatureInfo:
    Column column
    Size presorted_index        # LAYOUT_PRESORTED: its row in FeatureIndex.presorted_rows
    FeatureLayout layout
    Index bin_start             # LAYOUT_BINNED: its bins are [bin_start, bin_end)
    Index bin_end
    Index most_frequent_bin     # computed by subtraction, never accumulated; bin_end if there is none
    bint is_categorical
    bint has_missing


cdef inline uint32_t to_sort_key(Value value) noexcept nogil:
    """Return an integer with the same order as `value`. NaN is last, and -0.0 equals 0.0."""
    cdef uint32_t bits
    value = value + <Value> 0
    memcpy(&bits, &value, 4)
    bits ^= <uint32_t> (<int32_t> bits >> 31) | 0x80000000U
    return 0xFFFFFFFFU if value != value else bits


cdef Size map_to_exact_bins(const Value* values, Size n_samples, Size max_bin_count, LocalBin* local_bins,
                            Value* distinct_values) noexcept nogil:
    """Write the ascending `distinct_values`, and each row's index into them to `local_bins`.

    Return the number of distinct values, or 0 if it exceeds `max_bin_count`.
    """
    # A hash table with linear probing, from sort key to order of first appearance. Key 0 marks an empty slot.
    cdef uint32_t[8 * MAX_SHALLOW_BINS] slot_keys
    cdef LocalBin[8 * MAX_SHALLOW_BINS] slot_ids
    cdef uint64_t[MAX_SHALLOW_BINS] keys_with_ids
    cdef Value[MAX_SHALLOW_BINS] value_by_id
    cdef LocalBin[MAX_SHALLOW_BINS] rank_by_id
    cdef uint32_t key, slot
    cdef Size row, rank, distinct_count = 0
    cdef Size hash_bits = 10 if max_bin_count <= MAX_BINS else 13
    memset(slot_keys, 0, sizeof(uint32_t) << hash_bits)
    for row in range(n_samples):
        key = to_sort_key(values[row])
        slot = <uint32_t> (key * 2654435761U) >> (32 - hash_bits)
        while slot_keys[slot] != key:
            if slot_keys[slot]:
                slot = (slot + 1) & ((1 << hash_bits) - 1)
                continue
            if distinct_count == max_bin_count:
                return 0
            slot_keys[slot] = key
            slot_ids[slot] = distinct_count
            value_by_id[distinct_count] = values[row]
            keys_with_ids[distinct_count] = <uint64_t> key << 32 | distinct_count
            distinct_count += 1
        local_bins[row] = slot_ids[slot]
    sort(&keys_with_ids[0], &keys_with_ids[0] + distinct_count)
    for rank in range(distinct_count):
        rank_by_id[<LocalBin> keys_with_ids[rank]] = rank
        distinct_values[rank] = value_by_id[<LocalBin> keys_with_ids[rank]]
    for row in range(n_samples):
        local_bins[row] = rank_by_id[local_bins[row]]
    return distinct_count


cdef Size map_to_quantized_bins(const Value* values, Size n_samples, const Value[::1] lower_bounds,
                                LocalBin* local_bins) noexcept nogil:
    """Write the index of the last lower bound <= each value, or len(lower_bounds) for NaN.

    Return the number of NaN values.
    """
    cdef Size batch_start, lane, half, remaining, missing_count = 0, bin_count = lower_bounds.shape[0]
    cdef Size[8] position
    cdef Value[8] value
    for batch_start in range(0, n_samples, 8):  # 8 interleaved binary searches overlap their memory reads
        for lane in range(8):
            position[lane] = 0
            value[lane] = values[min(batch_start + lane, n_samples - 1)]
        remaining = bin_count
        while remaining > 1:
            half = remaining // 2
            for lane in range(8):
                position[lane] += half & -<Size> (lower_bounds[position[lane] + half] <= value[lane])
            remaining -= half
        for lane in range(min(8, n_samples - batch_start)):
            local_bins[batch_start + lane] = bin_count if value[lane] != value[lane] else position[lane]
            missing_count += value[lane] != value[lane]
    return missing_count


cdef Size find_most_frequent_bin(const LocalBin* local_bins, Size n_samples, Size bin_count) except -1 nogil:
    """Return the most frequent bin if it has at least 1/3 of the rows, otherwise `bin_count`.

    At most 500 rows are sampled, because the result affects only speed.
    """
    cdef vector[Size] counts
    cdef Size row = 0, best_bin = local_bins[0], stride = 1 + n_samples // 500
    counts.resize(bin_count)
    while row < n_samples:
        counts[local_bins[row]] += 1
        if counts[local_bins[row]] > counts[best_bin]:
            best_bin = local_bins[row]
        row += stride
    return best_bin if 3 * counts[best_bin] * stride >= n_samples else bin_count


cdef argsort_values(const Value* values, uint64_t[::1] scratch_keys, Index* sorted_rows):
    """Each value and its row are packed into one integer, because NumPy sorts integers with SIMD."""
    cdef Size i
    for i in range(scratch_keys.shape[0]):
        scratch_keys[i] = <uint64_t> to_sort_key(values[i]) << 32 | i
    scratch_keys.base.sort()
    for i in range(scratch_keys.shape[0]):
        sorted_rows[i] = <Index> scratch_keys[i]


@cython.final
cdef class FeatureIndex:
    """A feature matrix indexed for split search. It is immutable, so threads and refits share it.

    A feature with many distinct values is presorted. A feature with few gets one bin per value, and each
    row lists only the bins in which it differs from the feature's most frequent bin. All one-hot columns of
    one categorical variable therefore cost about one entry per row.

    X: shape (n_samples, n_features), float32 or float64, read in place. Each value is NaN or finite in
        float32. Fortran-ordered float32 is fastest.
    categorical_features: indices of the features whose values are category codes.
    bin_lower_bounds: maps each feature to the ascending lower bounds of its bins. If given, every feature
        is binned, and values in one bin count as equal.
    is_single_use: lets one tree partition the presorted rows in place, which saves a copy of them.
    assigned_features: if given, only these features are indexed. See SplitReducer.
    max_depth: the depth limit of the trees, or 0. Shallow trees bin features with more distinct values.
    """

    cdef readonly object X
    cdef readonly tuple categorical_features
    cdef readonly Size n_samples, n_features
    cdef readonly bint is_quantized
    cdef bint is_single_use
    cdef vector[FeatureInfo] feature_infos

    cdef Index[:, ::1] presorted_rows       # (presorted feature count, n_samples); a view of `storage`
    cdef const Index* presorted_data        # the start of `presorted_rows`, valid even if that is empty
    cdef Index[:, ::1] ranks                # (n_features, n_samples): position in presorted_rows, or bin
    cdef bint has_ranks                     # `ranks` is computed on first use

    cdef vector[Value] bin_values           # by bin: its value or lower bound
    cdef vector[Index] row_bins             # (n_samples, bins_per_row), padded with bins that are never read
    cdef Size bins_per_row
    cdef Size total_bin_count               # of all features, including the padding bins
    cdef Size max_feature_bin_count
    cdef Size category_code_count           # 1 + the highest code of any categorical feature

    def __cinit__(self, X, categorical_features=(), bin_lower_bounds=None, bint is_single_use=False,
                  assigned_features=None, Size max_depth=0):
        cdef vector[LocalBin] local_bins    # (binned feature count, n_samples)
        cdef Size max_bin_count, shallow_bin_count
        self.X = X
        self.n_samples, self.n_features = X.shape
        self.is_single_use = is_single_use
        self.categorical_features = tuple(categorical_features)
        self.is_quantized = bin_lower_bounds is not None
        if self.n_samples == 0 or self.n_features == 0:
            raise ValueError(f"X must have at least one row and one feature, got shape {X.shape}.")
        max_bin_count = min(<Size> MAX_BINS, 3 + self.n_samples // 32)
        if 0 < max_depth < 32:  # presorted rows are scanned once per level, and bins once per node
            shallow_bin_count = min(self.n_samples // 4, self.n_samples * max_depth >> max_depth)
            max_bin_count = max(max_bin_count, min(<Size> MAX_SHALLOW_BINS, shallow_bin_count))
        self.feature_infos.resize(self.n_features)
        for feature in self.categorical_features:
            self.feature_infos.at(feature).is_categorical = True
        self.index_features(MatrixReader(X), max_bin_count, bin_lower_bounds, assigned_features, local_bins)
        with nogil:
            self.build_row_bins(local_bins)

    cdef index_features(self, MatrixReader reader, Size max_bin_count, bin_lower_bounds, assigned_features,
                        vector[LocalBin]& local_bins):
        # Presorted rows fill `storage` from its first row, and copies of binned columns from its last.
        # Pages that are never written use no memory.
        cdef Index[:, ::1] storage = np.empty((self.n_features, self.n_samples), np.uint32)
        cdef uint64_t[::1] scratch_keys = np.empty(self.n_samples, np.uint64)
        cdef Size feature, presorted_count = 0, copy_index = self.n_features
        cdef FeatureInfo* info
        cdef const Value* values
        local_bins.reserve(self.n_features * self.n_samples)  # a reallocation would double the peak memory
        for feature in range(self.n_features):
            info = &self.feature_infos[feature]
            info.column = reader.columns[feature]
            if assigned_features is not None and feature not in assigned_features:
                info.layout = LAYOUT_UNASSIGNED
                continue
            values = reader.gather_feature(feature)
            if self.is_quantized and not info.is_categorical:
                self.add_quantized_bins(feature, values, bin_lower_bounds[feature], local_bins)
            elif not self.try_add_exact_bins(feature, values, max_bin_count, local_bins):
                argsort_values(values, scratch_keys, &storage[presorted_count, 0])
                info.layout = LAYOUT_PRESORTED
                info.presorted_index = presorted_count
                info.has_missing = isnan(values[storage[presorted_count, self.n_samples - 1]])
                presorted_count += 1
            # Every partition on a binned feature reads its column, so a contiguous copy is faster.
            if info.layout == LAYOUT_BINNED and not is_contiguous_float32(info.column):
                copy_index -= 1
                memcpy(&storage[copy_index, 0], values, self.n_samples * sizeof(Value))
                info.column = make_contiguous_column(<Value*> &storage[copy_index, 0])
        self.presorted_data = &storage[0, 0]
        self.presorted_rows = storage[:presorted_count]

    cdef bint try_add_exact_bins(self, Size feature, const Value* values, Size max_bin_count,
                                 vector[LocalBin]& local_bins) except -1:
        """Add one bin per distinct value. Return False if there are more than `max_bin_count`."""
        cdef Value[MAX_SHALLOW_BINS] distinct_values
        cdef Value value
        cdef Size i, bin_count, offset = local_bins.size()
        cdef bint is_categorical = self.feature_infos[feature].is_categorical
        if is_categorical:
            max_bin_count = MAX_BINS
        local_bins.resize(offset + self.n_samples)
        bin_count = map_to_exact_bins(values, self.n_samples, max_bin_count, &local_bins[offset], distinct_values)
        for i in range(bin_count):
            value = distinct_values[i]
            self.bin_values.push_back(value)
            if is_categorical and not isnan(value):
                if not 0 <= value < MAX_BINS - 1 or value != floor(value):
                    bin_count = 0
                    break
                self.category_code_count = max(self.category_code_count, <Size> value + 1)
        if bin_count:
            self.register_bins(feature, bin_count, &local_bins[offset])
            return True
        if is_categorical:
            raise ValueError(
                f"Feature {feature} is categorical, so its values must be integers in [0, {MAX_BINS - 1})."
            )
        local_bins.resize(offset)
        return False

    cdef int add_quantized_bins(self, Size feature, const Value* values, const Value[::1] lower_bounds,
                                vector[LocalBin]& local_bins) except -1:
        cdef Size i, missing_count, offset = local_bins.size()
        local_bins.resize(offset + self.n_samples)
        with nogil:
            missing_count = map_to_quantized_bins(values, self.n_samples, lower_bounds, &local_bins[offset])
        for i in range(lower_bounds.shape[0]):
            self.bin_values.push_back(lower_bounds[i])
        if missing_count:
            self.bin_values.push_back(NAN)
        return self.register_bins(feature, lower_bounds.shape[0] + (missing_count > 0), &local_bins[offset])

    cdef int register_bins(self, Size feature, Size bin_count, const LocalBin* local_bins) except -1:
        """Assign the last `bin_count` entries of `bin_values` to `feature`."""
        cdef FeatureInfo* info = &self.feature_infos[feature]
        info.layout = LAYOUT_BINNED
        info.has_missing = isnan(self.bin_values.back())
        info.bin_end = self.bin_values.size()
        info.bin_start = info.bin_end - bin_count
        info.most_frequent_bin = info.bin_start + find_most_frequent_bin(local_bins, self.n_samples, bin_count)
        self.max_feature_bin_count = max(self.max_feature_bin_count, bin_count)
        return 0

    cdef int build_row_bins(self, vector[LocalBin]& local_bins) except -1 nogil:
        """Transpose `local_bins` into `row_bins`, omitting each feature's most frequent bin."""
        cdef vector[FeatureInfo] binned
        cdef vector[Index] entry_counts
        cdef FeatureInfo info
        cdef Size k, row, entry, n_samples = self.n_samples, bins_per_row = 0
        cdef Size first_padding_bin = self.bin_values.size()
        cdef LocalBin omitted_bin
        cdef const LocalBin* feature_bins
        cdef Index* entries
        for info in self.feature_infos:
            if info.layout == LAYOUT_BINNED:
                binned.push_back(info)
        if binned.empty():
            return 0
        entry_counts.resize(n_samples)
        cdef Index* entry_count = entry_counts.data()
        for k in range(<Size> binned.size()):
            omitted_bin = binned[k].most_frequent_bin - binned[k].bin_start
            feature_bins = &local_bins[k * n_samples]
            for row in range(n_samples):
                entry_count[row] += feature_bins[row] != omitted_bin
        for row in range(n_samples):
            bins_per_row = max(bins_per_row, <Size> entry_count[row])
        self.bins_per_row = bins_per_row
        self.total_bin_count = first_padding_bin + bins_per_row
        self.row_bins.resize(n_samples * bins_per_row + 1)  # the branchless write below runs one entry ahead
        for row in range(n_samples):
            entries = &self.row_bins[row * bins_per_row]
            entry = 0
            for k in range(<Size> binned.size()):
                entries[entry] = binned[k].bin_start + local_bins[k * n_samples + row]
                entry += entries[entry] != binned[k].most_frequent_bin
            while entry < bins_per_row:
                entries[entry] = first_padding_bin + entry
                entry += 1
        return 0

    cdef ensure_ranks(self):
        if self.has_ranks:
            return
        cdef Size feature, i, n_samples = self.n_samples
        cdef Index[:, ::1] ranks = np.empty((self.n_features, n_samples), np.uint32)
        cdef vector[LocalBin] local_bins = vector[LocalBin](n_samples)
        cdef Value[MAX_SHALLOW_BINS] distinct_values
        cdef FeatureInfo info
        cdef const Value* values
        for feature in range(self.n_features):
            info = self.feature_infos[feature]
            if info.layout == LAYOUT_PRESORTED:
                for i in range(n_samples):
                    ranks[feature, self.presorted_rows[info.presorted_index, i]] = i
                continue
            values = <const Value*> info.column.data  # a binned feature's column is contiguous float32
            map_to_exact_bins(values, n_samples, info.bin_end - info.bin_start, local_bins.data(), distinct_values)
            for i in range(n_samples):
                ranks[feature, i] = info.bin_start + local_bins[i]
        if not self.has_ranks:  # another thread may have finished first, and be reading its array
            self.ranks = ranks
            self.has_ranks = True

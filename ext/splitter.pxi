# The work on one node: compute its statistics, find its best split, and partition its rows.
# Depends on: matrix_reader, feature_index, feature_view, criterion, absolute_error, split_scan, histogram,
# categorical, partitioner, feature_sampler, node_statistics, split_reducer.

cdef enum ScanStrategy:     # how the sorted view of one feature in one node is obtained
    SCAN_PAIR_ONLY          # no view: the node has 2 rows and a split already, and all such splits tie
    SCAN_PRESORTED          # read the node's range of the presorted rows
    SCAN_SMALL_SORT         # sort a few rows with `sort_small`
    SCAN_RANK_SORT          # sort the rows with RankSorter
    SCAN_COMPARISON_SORT    # sort the rows of a binned feature, because a median cannot be computed from bins
    SCAN_HISTOGRAM          # read the non-empty bins
    SCAN_CATEGORICAL        # read the non-empty bins, in each ordering of the categories

cdef enum:
    MAX_SORTED_BINNED_ROWS = 16     # up to this many rows may be faster to sort than to find among the bins
    MIN_BINARY_SEARCH_ROWS = 256    # see `partition_rows`


cdef struct NodeRange:
    Size start                  # the node's rows are Splitter.rows[start:end]
    Size end
    Index presorted_start       # its range in every presorted feature, which may include EXCLUDED rows
    Index presorted_length      # 0 if it has no such range
    Size histogram_id           # or NO_HISTOGRAM
    Size constant_feature_count
    double hessian_sum          # Newton boosting only: sums are exact, so children take them from the split
    double residual_sum


cdef struct SplitRecord:
    Split split
    CategorySet left_categories     # valid if Splitter.is_subset_split(split)


cdef inline Size get_row_count(const NodeRange* node) noexcept nogil:
    return node.end - node.start


cdef inline bint has_presorted_range(const NodeRange* node) noexcept nogil:
    return node.presorted_length > 0


@cython.final
cdef class Splitter:
    """Holds the working memory for one tree at a time, so each thread needs its own instance."""

    cdef FeatureIndex index
    cdef HistogramPool histogram_pool
    cdef FeatureSampler feature_sampler
    cdef CategoryOrderer category_orderer
    cdef AbsoluteErrorCalculator absolute_error
    cdef RankSorter rank_sorter

    # The search in the current node.
    cdef SplitSearch search
    cdef vector[double] node_sums, target_sums_left, x_log_x_table  # storage for the pointers in `search`
    cdef CategorySet best_left_categories
    cdef bint uses_gain_ratio
    cdef vector[SplitRecord] best_by_feature    # gain ratio only
    cdef vector[Size]* sampled_feature_log      # if not NULL, receives each drawn feature that is not constant

    # The rows of the current tree.
    cdef const double* targets
    cdef vector[double] row_sums                # (n_samples, row_stride): see feature_view.pxi
    cdef Size row_stride
    cdef vector[Index] rows                     # those with non-zero weight, partitioned by node
    cdef vector[uint8_t] sides                  # by row: LEFT, RIGHT or EXCLUDED
    cdef Index[:, ::1] partitioned_rows         # this tree's copy of index.presorted_rows
    cdef const Index* presorted_data            # index.presorted_rows, until a partition writes the copy
    cdef Size min_presorted_rows                # smaller nodes sort on demand; 0 if all are presorted
    cdef vector[Index] scratch_indices
    cdef vector[uint64_t] scratch_keys

    # Newton boosting only.
    cdef vector[Size] tree_features             # ascending
    cdef SplitReducer reducer
    cdef Size thread_index, reduction_count

    def __cinit__(self, FeatureIndex index, Size n_classes, Size n_outputs, Criterion criterion, Size max_features,
                  Size min_samples_leaf):
        cdef Size feature, bin_sum_count, n_samples = index.n_samples
        cdef SplitSearch* search = &self.search
        self.index = index
        self.uses_gain_ratio = criterion == GAIN_RATIO
        search.criterion = ENTROPY if self.uses_gain_ratio else criterion
        search.target_kind = select_target_kind(criterion, n_classes, n_outputs)
        search.n_outputs = n_outputs
        search.min_samples_leaf = min_samples_leaf
        search.is_quantized = index.is_quantized
        if has_target_columns(search):
            search.target_width = n_classes or n_outputs
            self.absolute_error = AbsoluteErrorCalculator()
        else:
            search.n_classes = n_classes
        self.row_stride = 1 + max(1, search.target_width)
        bin_sum_count = 1 + n_classes if search.target_kind == TARGET_MULTICLASS else self.row_stride
        self.histogram_pool = HistogramPool(index, bin_sum_count, self.row_stride)
        self.feature_sampler = FeatureSampler(index.n_features, max_features)
        if index.categorical_features:
            self.category_orderer = CategoryOrderer(index)
        if index.is_single_use:
            self.partitioned_rows = index.presorted_rows
        else:
            self.partitioned_rows = np.empty_like(index.presorted_rows)
            self.min_presorted_rows = get_min_presorted_rows(<double> index.n_features / max_features, n_samples)
        if self.sorts_on_demand():
            index.ensure_ranks()
            self.histogram_pool.allocate_single_feature_histogram()
            self.rank_sorter = RankSorter(n_samples)
        self.row_sums.resize(self.row_stride * n_samples)
        self.rows.resize(n_samples)
        self.scratch_indices.resize(n_samples)
        self.sides.resize(n_samples)
        self.node_sums.resize(1 + n_classes + n_outputs)
        self.target_sums_left.resize(1 + n_classes + n_outputs)
        search.node_sums = self.node_sums.data()
        search.target_sums_left = self.target_sums_left.data()
        if criterion == NEWTON:
            for feature in range(index.n_features):
                self.tree_features.push_back(feature)

    cdef inline bint sorts_on_demand(self) noexcept nogil:
        return self.min_presorted_rows > 0

    # Starting a tree

    cdef int begin_tree(self, const double* targets, const double* weights, NodeRange* root) except -1 nogil:
        """Load the targets and weights, and initialize `root` with the rows of non-zero weight."""
        cdef Size row, row_count = 0, unit_weight_count = 0, n_samples = self.index.n_samples
        cdef Index* rows = self.rows.data()
        cdef bint is_newton = self.search.criterion == NEWTON
        self.targets = targets
        self.presorted_data = self.index.presorted_data
        if has_target_columns(&self.search):
            self.load_vector_targets(targets, weights)
        else:
            self.load_scalar_targets(targets, weights)
        for row in range(n_samples):
            rows[row_count] = row
            row_count += weights[row] > 0
            unit_weight_count += weights[row] == 1
        root[0] = NodeRange(0, row_count, 0, 0, NO_HISTOGRAM, 0, 0, 0)
        if self.partitioned_rows.shape[0] and row_count >= self.min_presorted_rows:
            root.presorted_length = n_samples
            if row_count < n_samples:
                for row in range(n_samples):
                    self.sides[row] = LEFT if weights[row] > 0 else EXCLUDED
        if self.search.criterion == GINI or self.search.criterion == ENTROPY:
            self.detect_integer_weights(weights)
        self.histogram_pool.begin_tree(unit_weight_count < row_count and not is_newton)
        if is_newton:
            root.hessian_sum = sum_column(self.row_sums.data(), rows, row_count, 0)
            root.residual_sum = sum_column(self.row_sums.data(), rows, row_count, 1)
        return 0

    cdef inline void load_scalar_targets(self, const double* targets, const double* weights) noexcept nogil:
        cdef Size row, n_samples = self.index.n_samples
        cdef double* row_sums = self.row_sums.data()
        cdef TargetKind kind = self.search.target_kind
        cdef bint stores_raw_target = kind == TARGET_GRADIENT or kind == TARGET_MULTICLASS
        cdef double offset = 0
        if self.search.criterion == SQUARED_ERROR:
            offset = get_centering_offset(targets, n_samples, 1)
        for row in range(n_samples):
            row_sums[2 * row] = weights[row]
            row_sums[2 * row + 1] = targets[row] if stores_raw_target else weights[row] * (targets[row] - offset)

    cdef void load_vector_targets(self, const double* targets, const double* weights) noexcept nogil:
        cdef Size row, k, n_samples = self.index.n_samples, width = self.search.target_width
        cdef double offset = 0
        self.absolute_error.targets = targets
        for k in range(width):
            if self.search.criterion == SQUARED_ERROR:
                offset = get_centering_offset(targets + k, n_samples, width)
            for row in range(n_samples):
                self.row_sums[row * self.row_stride] = weights[row]
                self.row_sums[row * self.row_stride + 1 + k] = weights[row] * (targets[row * width + k] - offset)

    cdef int detect_integer_weights(self, const double* weights) except -1 nogil:
        """Set search.has_integer_weights and, for entropy, search.x_log_x_table."""
        cdef Size i, n_samples = self.index.n_samples
        cdef double total_weight = 0
        self.search.has_integer_weights = False
        self.search.x_log_x_table = NULL
        for i in range(n_samples):
            total_weight += weights[i]
            if weights[i] != floor(weights[i]) or total_weight > 8 * n_samples:
                return 0
        self.search.has_integer_weights = True
        if self.search.criterion == ENTROPY:
            for i in range(<Size> self.x_log_x_table.size(), <Size> total_weight + 1):
                self.x_log_x_table.push_back(compute_class_term(&self.search, True, i))
            self.search.x_log_x_table = self.x_log_x_table.data()
        return 0

    # Finding the best split

    cdef inline int compute_node_statistics(self, const NodeRange* node, double* value) except -1 nogil:
        """Make `node` the current node of `search`, and write its prediction to `value`."""
        cdef const Index* rows = &self.rows[node.start]
        cdef SplitSearch* search = &self.search
        search.row_count = get_row_count(node)
        if search.target_kind == TARGET_GRADIENT:
            compute_newton_statistics(search, node.hessian_sum, node.residual_sum, value)
        elif has_target_columns(search):
            compute_vector_statistics(search, rows, self.targets, self.row_sums.data(), self.absolute_error, value)
        elif search.target_kind == TARGET_SCALAR:
            compute_regression_statistics(search, rows, self.targets, self.row_sums.data(), value)
        else:
            compute_class_statistics(search, rows, self.row_sums.data(), value)
        return 0

    cdef int find_best_split(self, NodeRange* node) except -1 nogil:
        """Set search.best_split. `compute_node_statistics` must have been called on `node`."""
        cdef Size feature
        self.begin_search(node)
        if self.search.criterion == NEWTON:
            for feature in self.tree_features:
                if self.index.feature_infos[feature].layout != LAYOUT_UNASSIGNED:
                    self.scan_feature(node, feature)
            if self.reducer is not None:
                self.search.best_split = self.reducer.reduce_best_split(
                    self.thread_index, self.reduction_count, self.search.best_split)
                self.reduction_count += 1
        else:
            self.scan_sampled_features(node)
        if not self.histogram_pool.should_retain(get_row_count(node)):
            self.release_histogram(node)
        return 0

    cdef inline int begin_search(self, NodeRange* node) except -1 nogil:
        """Reset the best split, and build the node's histogram if the scans need it."""
        cdef Size row_count = get_row_count(node)
        reset_best_split(&self.search)
        if not self.histogram_pool.histogram_size or node.histogram_id != NO_HISTOGRAM:
            return 0
        if self.sorts_on_demand() and not self.histogram_pool.should_retain(row_count):
            return 0  # each scan builds a single-feature histogram
        if row_count > 2 or self.search.is_quantized or self.index.category_code_count:
            node.histogram_id = self.build_histogram(node)
        return 0

    cdef inline int scan_sampled_features(self, NodeRange* node) except -1 nogil:
        cdef int is_splittable
        self.feature_sampler.begin_node(node.constant_feature_count)
        cdef Size feature = self.feature_sampler.draw_feature()
        while feature >= 0:
            is_splittable = self.scan_feature(node, feature)
            self.feature_sampler.record_scan(is_splittable)
            if self.sampled_feature_log and is_splittable:
                self.sampled_feature_log.push_back(feature)
            if self.uses_gain_ratio and has_best_split(&self.search):
                self.best_by_feature.push_back(SplitRecord(self.search.best_split, self.best_left_categories))
                reset_best_split(&self.search)
            feature = self.feature_sampler.draw_feature()
        node.constant_feature_count = self.feature_sampler.end_node()
        if self.uses_gain_ratio:
            self.select_by_gain_ratio()
        return 0

    cdef void select_by_gain_ratio(self) noexcept nogil:
        """C4.5: of the features' best splits with at least the mean gain, select the highest gain ratio."""
        cdef SplitRecord record
        cdef double mean_gain = 0, best_ratio = -1
        for record in self.best_by_feature:
            mean_gain += compute_gain(&self.search, record.split.score) / self.best_by_feature.size()
        for record in self.best_by_feature:
            if (compute_gain(&self.search, record.split.score) >= mean_gain - 1e-12
                    and compute_gain_ratio(&self.search, &record.split) > best_ratio):
                self.search.best_split = record.split
                self.best_left_categories = record.left_categories
                best_ratio = compute_gain_ratio(&self.search, &record.split)
        self.best_by_feature.clear()

    # Scanning one feature

    cdef inline ScanStrategy select_scan_strategy(self, const NodeRange* node,
                                                  const FeatureInfo* info) noexcept nogil:
        cdef Size row_count = get_row_count(node)
        if row_count == 2 and has_best_split(&self.search):
            return SCAN_PAIR_ONLY
        if info.layout == LAYOUT_PRESORTED:
            if has_presorted_range(node):
                return SCAN_PRESORTED
            return SCAN_SMALL_SORT if row_count <= SMALL_SORT_THRESHOLD else SCAN_RANK_SORT
        if info.is_categorical:
            return SCAN_CATEGORICAL
        if row_count <= MAX_SORTED_BINNED_ROWS and not self.search.is_quantized:
            if row_count <= 2 or 2 * row_count < info.bin_end - info.bin_start:
                return SCAN_SMALL_SORT
        if self.search.criterion == ABSOLUTE_ERROR:
            return SCAN_COMPARISON_SORT
        return SCAN_HISTOGRAM

    cdef inline int scan_feature(self, const NodeRange* node, Size feature) except -1 nogil:
        """Update search.best_split with the splits on `feature`. Return 0 if it is constant in `node`."""
        cdef const FeatureInfo* info = &self.index.feature_infos[feature]
        cdef const Index* rows = &self.rows[node.start]
        cdef ScanStrategy strategy = self.select_scan_strategy(node, info)
        if strategy == SCAN_PAIR_ONLY:
            return is_pair_separable(read_value(info.column, rows[0]), read_value(info.column, rows[1]))
        cdef SortedFeatureView view = self.create_row_view(node, feature)
        if strategy == SCAN_PRESORTED:
            self.use_presorted_rows(node, &view)
        elif strategy == SCAN_SMALL_SORT:
            sort_small(rows, view.item_count, view.values, self.scratch_indices.data())
        elif strategy == SCAN_RANK_SORT:
            self.rank_sorter.sort_rows(rows, view.item_count, &self.index.ranks[feature, 0],
                                       self.scratch_indices.data())
        elif strategy == SCAN_COMPARISON_SORT:
            self.sort_by_comparison(node, view.values)
        elif strategy == SCAN_HISTOGRAM:
            if not self.use_histogram_bins(node, &view):
                return 0
        else:
            return self.scan_categorical_feature(node, view)
        return scan_view(&self.search, &view, self.absolute_error)

    cdef inline SortedFeatureView create_row_view(self, const NodeRange* node, Size feature) noexcept nogil:
        """The view's items are `scratch_indices`. The caller sorts the rows into it, or replaces the items."""
        cdef const FeatureInfo* info = &self.index.feature_infos[feature]
        return SortedFeatureView(feature, self.scratch_indices.data(), get_row_count(node), info.column,
                                 self.row_sums.data(), self.row_stride, NULL, info)

    cdef inline void use_presorted_rows(self, const NodeRange* node, SortedFeatureView* view) noexcept nogil:
        view.items = self.presorted_data + view.info.presorted_index * self.index.n_samples + node.presorted_start
        if <Size> node.presorted_length > view.item_count:
            copy_included_rows(view.items, self.scratch_indices.data(), node.presorted_length, self.sides.data())
            view.items = self.scratch_indices.data()

    cdef inline bint use_histogram_bins(self, const NodeRange* node, SortedFeatureView* view) except -1 nogil:
        """Convert a view of rows to a view of bins. Return False if all rows are in one bin."""
        cdef double* histogram
        if node.histogram_id == NO_HISTOGRAM:
            histogram = self.histogram_pool.build_single_feature_histogram(
                view.feature, &self.rows[node.start], view.item_count, self.row_sums.data())
        else:
            histogram = self.histogram_pool.histograms[node.histogram_id].data()
        return histogram != NULL and self.histogram_pool.fill_view(view, histogram, &self.search)

    cdef int sort_by_comparison(self, const NodeRange* node, Column column) except -1 nogil:
        """Sort the node's rows by `column` into `scratch_indices`."""
        cdef Size i
        self.scratch_keys.clear()
        for i in range(node.start, node.end):
            self.scratch_keys.push_back(<uint64_t> to_sort_key(read_value(column, self.rows[i])) << 32 | self.rows[i])
        sort(self.scratch_keys.begin(), self.scratch_keys.end())
        for i in range(get_row_count(node)):
            self.scratch_indices[i] = <Index> self.scratch_keys[i]
        return 0

    cdef int scan_categorical_feature(self, const NodeRange* node, SortedFeatureView row_view) except -1 nogil:
        cdef SortedFeatureView bin_view = row_view
        cdef vector[Candidate]* candidates = self.search.candidates
        cdef Size ordering, best_ordering = 0
        cdef double previous_score
        if self.index.category_code_count == 0 or not self.use_histogram_bins(node, &bin_view):
            return 0
        self.search.candidates = NULL
        for ordering in range(self.category_orderer.begin_feature(&bin_view, self.histogram_pool.sum_count)):
            previous_score = self.search.best_split.score
            self.scan_ordering(node, row_view, ordering)
            if self.search.best_split.score > previous_score:
                best_ordering = ordering
                self.best_left_categories = self.category_orderer.get_left_categories(
                    self.search.best_split.threshold)
        if candidates:  # only those of the best ordering are listed
            self.search.candidates = candidates
            reset_best_split(&self.search)
            self.scan_ordering(node, row_view, best_ordering)
        return 1

    cdef int scan_ordering(self, const NodeRange* node, SortedFeatureView row_view, Size ordering) except -1 nogil:
        cdef SortedFeatureView bin_view = self.category_orderer.apply_ordering(ordering)
        if self.search.criterion != ABSOLUTE_ERROR:
            return scan_view(&self.search, &bin_view, self.absolute_error)
        row_view.values = make_contiguous_column(self.category_orderer.compute_row_ranks(
            &self.rows[node.start], row_view.item_count, row_view.values, self.index.n_samples))
        self.sort_by_comparison(node, row_view.values)
        return scan_view(&self.search, &row_view, self.absolute_error)

    # Applying a split

    cdef inline bint is_subset_split(self, const Split* split) noexcept nogil:
        """An infinite threshold separates only the missing values, so it needs no set of categories."""
        return self.index.feature_infos[split.feature].is_categorical and split.threshold < INFINITY

    cdef int partition_node(self, NodeRange node, const SplitRecord* record, bint children_are_leaves,
                            NodeRange* left, NodeRange* right) except -1 nogil:
        """Initialize `left` and `right`. Leaves are never scanned, so they get no presorted range or histogram."""
        cdef const Split* split = &record.split
        cdef Size row_count = get_row_count(&node)
        cdef Size middle = node.start + self.partition_rows(&node, record)
        cdef NodeRange* smaller = left
        cdef NodeRange* larger = right
        left[0] = NodeRange(node.start, middle, 0, 0, NO_HISTOGRAM, node.constant_feature_count,
                            split.weight_left, split.target_sum_left)
        right[0] = NodeRange(middle, node.end, 0, 0, NO_HISTOGRAM, node.constant_feature_count,
                             node.hessian_sum - split.weight_left, node.residual_sum - split.target_sum_left)
        if children_are_leaves or row_count == 2:
            return self.release_histogram(&node)
        if has_presorted_range(&node):
            self.partition_presorted_rows(&node, left, right)
        if node.histogram_id == NO_HISTOGRAM:
            return 0
        # Histogram subtraction: only the smaller child's rows are accumulated.
        if 2 * get_row_count(left) > row_count:
            smaller, larger = right, left
        smaller.histogram_id = self.build_histogram(smaller)
        larger.histogram_id = node.histogram_id
        self.histogram_pool.subtract_histogram(larger.histogram_id, smaller.histogram_id)
        if not self.histogram_pool.should_retain(get_row_count(smaller)):
            self.release_histogram(smaller)
        return 0

    cdef inline Size partition_rows(self, const NodeRange* node, const SplitRecord* record) noexcept nogil:
        """Partition the node's range of `rows`, fill `sides`, and return the number of rows that go left."""
        cdef SortedFeatureView view = self.create_row_view(node, record.split.feature)
        cdef Index* rows = &self.rows[node.start]
        cdef const CategorySet* left_categories = NULL
        cdef Size left_count
        # Reading many values of a strided column misses the cache, and a binary search reads only a few.
        if (view.item_count >= MIN_BINARY_SEARCH_ROWS and has_presorted_range(node)
                and not is_contiguous_float32(view.values) and view.info.layout == LAYOUT_PRESORTED):
            self.use_presorted_rows(node, &view)
            left_count = mark_sides(&view, record.split, self.sides.data())
            partition_by_side(rows, rows, view.item_count, self.sides.data(), False, self.scratch_indices.data())
            return left_count
        if self.is_subset_split(&record.split):
            left_categories = &record.left_categories
        return partition_by_value(rows, view.item_count, view.values, record.split, left_categories,
                                  self.sides.data(), has_presorted_range(node), self.scratch_indices.data())

    cdef void partition_presorted_rows(self, const NodeRange* node, NodeRange* left,
                                       NodeRange* right) noexcept nogil:
        """Assign presorted ranges to the children, unless sorting on demand is faster for them."""
        cdef Size i, left_count = get_row_count(left), right_count = get_row_count(right)
        cdef NodeRange* smaller = left if left_count < right_count else right
        cdef NodeRange* larger = right if left_count < right_count else left
        cdef Size smaller_count = min(left_count, right_count), larger_count = max(left_count, right_count)
        if larger_count < self.min_presorted_rows:
            return
        # A very unbalanced split does not justify a pass over every feature: the larger child inherits the
        # parent's range, and the smaller child sorts on demand.
        if (self.sorts_on_demand() and 6 * smaller_count < larger_count
                and 2 * larger_count > <Size> node.presorted_length):
            for i in range(smaller.start, smaller.end):
                self.sides[self.rows[i]] = EXCLUDED
            larger.presorted_start = node.presorted_start
            larger.presorted_length = node.presorted_length
            return
        for i in range(self.partitioned_rows.shape[0]):
            partition_by_side(self.presorted_data + i * self.index.n_samples + node.presorted_start,
                              &self.partitioned_rows[i, node.presorted_start], node.presorted_length,
                              self.sides.data(), <Size> node.presorted_length > left_count + right_count,
                              self.scratch_indices.data())
        self.presorted_data = &self.partitioned_rows[0, 0]
        left.presorted_start = node.presorted_start
        left.presorted_length = left_count
        right.presorted_start = node.presorted_start + left_count
        right.presorted_length = right_count

    cdef inline Size build_histogram(self, const NodeRange* node) except -1 nogil:
        return self.histogram_pool.build_histogram(&self.rows[node.start], get_row_count(node), self.row_sums.data())

    cdef inline int release_histogram(self, NodeRange* node) except -1 nogil:
        self.histogram_pool.release_histogram(node.histogram_id)
        node.histogram_id = NO_HISTOGRAM
        return 0


cdef TargetKind select_target_kind(Criterion criterion, Size n_classes, Size n_outputs) noexcept nogil:
    if criterion == NEWTON:
        return TARGET_GRADIENT
    if criterion == ABSOLUTE_ERROR:
        return TARGET_MEDIAN
    if n_outputs > 1 or criterion == POISSON:
        return TARGET_VECTOR
    if n_classes == 0:
        return TARGET_SCALAR
    return TARGET_BINARY if n_classes <= 2 else TARGET_MULTICLASS


cdef inline bint has_target_columns(const SplitSearch* search) noexcept nogil:
    return search.target_kind == TARGET_VECTOR or search.target_kind == TARGET_MEDIAN


cdef Size get_min_presorted_rows(double features_per_scanned_feature, Size n_samples) noexcept nogil:
    """Return the node size below which sorting the scanned features is faster than partitioning all features.

    The constants come from benchmarks.
    """
    if features_per_scanned_feature < 2.5:
        return 0
    return n_samples + 1 if features_per_scanned_feature >= 10 else SMALL_SORT_THRESHOLD


cdef double get_centering_offset(const double* targets, Size n_samples, Size stride) noexcept nogil:
    """Return targets[0] if all targets are within 0.1% of it, otherwise 0.

    Without centering, rounding would hide the variance of such a target, for example a timestamp.
    """
    cdef Size row
    for row in range(n_samples):
        if fabs(targets[row * stride] - targets[0]) > 1e-3 * fabs(targets[0]):
            return 0
    return targets[0]


cdef double sum_column(const double* row_sums, const Index* rows, Size row_count, Size column) noexcept nogil:
    """Sum one column of `row_sums`, of shape (n_samples, 2), over `rows`."""
    cdef double[4] partial_sums = [0, 0, 0, 0]  # independent additions run in parallel
    cdef Size i, lane
    for i in range(0, row_count - 3, 4):
        for lane in range(4):
            partial_sums[lane] += row_sums[2 * <Size> rows[i + lane] + column]
    for i in range(row_count - row_count % 4, row_count):
        partial_sums[0] += row_sums[2 * <Size> rows[i] + column]
    return partial_sums[0] + partial_sums[1] + partial_sums[2] + partial_sums[3]

# The absolute error criterion. A child's error is measured from its weighted median, which sums cannot give.
# Depends on: feature_view (SortedFeatureView), criterion (SplitSearch).

ctypedef pair[double, double] WeightedTarget  # first: the target; second: its weight


@cython.final
cdef class AbsoluteErrorCalculator:
    """Computes both children's absolute error for every split, with a running median in each direction."""

    cdef const double* targets          # (n_samples, target_width)
    cdef vector[double] errors_left, errors_right
    cdef vector[WeightedTarget] sorted_targets

    cdef int compute_errors(self, SplitSearch* search, const SortedFeatureView* view, Size start) except -1 nogil:
        """Fill search.absolute_error_*. Rows move left from position `start`, wrapping around to 0."""
        cdef Size column, row_count = view.item_count, width = search.target_width
        self.errors_left.assign(row_count + 1, 0)
        self.errors_right.assign(row_count + 1, 0)
        for column in range(width):
            self.accumulate_errors(view, column, width, start, 1, &self.errors_left[1])
            self.accumulate_errors(view, column, width, start + row_count - 1, -1, &self.errors_right[row_count - 1])
        search.absolute_error_left = self.errors_left.data()
        search.absolute_error_right = self.errors_right.data()
        return 0

    cdef int accumulate_errors(self, const SortedFeatureView* view, Size column, Size target_width, Size start,
                               Size step, double* errors) except -1 nogil:
        """Add the error of the first i + 1 rows visited to errors[step * i]. `step` is 1 or -1."""
        # Two max-heaps. The median is the top of `lower`. `upper` holds the larger targets, negated.
        cdef priority_queue[WeightedTarget] lower, upper
        cdef WeightedTarget entry
        cdef double origin = self.targets[view.items[0] * target_width + column]
        cdef double weight_difference = 0   # upper minus lower
        cdef double sum_difference = 0      # the same, of weight * target
        cdef Size i, row
        for i in range(view.item_count):
            row = view.items[(start + step * i) % view.item_count]
            entry.first = self.targets[row * target_width + column] - origin
            entry.second = view.sums[row * view.sums_stride]
            if lower.empty() or entry.first <= lower.top().first:
                lower.push(entry)
                weight_difference -= entry.second
                sum_difference -= entry.second * entry.first
            else:
                upper.push(WeightedTarget(-entry.first, entry.second))
                weight_difference += entry.second
                sum_difference += entry.second * entry.first
            while weight_difference > 0 and not upper.empty():
                entry = WeightedTarget(-upper.top().first, upper.top().second)
                upper.pop()
                lower.push(entry)
                weight_difference -= 2 * entry.second
                sum_difference -= 2 * entry.second * entry.first
            while lower.size() > 1 and weight_difference + 2 * lower.top().second <= 0:
                entry = lower.top()
                lower.pop()
                upper.push(WeightedTarget(-entry.first, entry.second))
                weight_difference += 2 * entry.second
                sum_difference += 2 * entry.second * entry.first
            errors[step * i] += (sum_difference - lower.top().first * weight_difference) / target_width
        return 0

    cdef double compute_median(self, const SplitSearch* search, const Index* rows, const double* row_sums,
                               Size column) except? -1 nogil:
        """Return the weighted median: the mean of two targets if exactly half the weight is on each side."""
        cdef Size i, width = search.target_width
        cdef double cumulative_weight = 0, half_weight = search.node_sums[0] / 2
        self.sorted_targets.clear()
        for i in range(search.row_count):
            self.sorted_targets.push_back(
                WeightedTarget(self.targets[rows[i] * width + column], row_sums[rows[i] * (1 + width)]))
        sort(self.sorted_targets.begin(), self.sorted_targets.end())
        for i in range(search.row_count - 1):
            cumulative_weight += self.sorted_targets[i].second
            if fabs(cumulative_weight - half_weight) <= 1e-12 * half_weight:
                return self.sorted_targets[i].first / 2 + self.sorted_targets[i + 1].first / 2
            if cumulative_weight > half_weight:
                return self.sorted_targets[i].first
        return self.sorted_targets.back().first

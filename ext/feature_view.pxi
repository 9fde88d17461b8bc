# The input of the split scan: one feature within one node, as a sorted sequence of items.
# Depends on: matrix_reader (Column), feature_index (FeatureInfo).
#
# An item is a row, or a bin that aggregates the node's rows with one value. Its `sums` are:
#
#     target                  row                          bin
#     one output, 2 classes   weight, weight * y           the same, summed over its rows
#     3 or more classes       weight, class index          weight, then the weight of each class
#     several outputs         weight, weight * y[k]...     the same, summed over its rows
#     Newton boosting         hessian, negative gradient   the same, summed over its rows


cdef struct SortedFeatureView:
    Size feature
    const Index* items                  # in ascending order of value, with missing values last
    Size item_count
    Column values                       # indexed by item; for a categorical feature, the category's rank
    const double* sums                  # indexed by item * sums_stride
    Size sums_stride
    const Size* cumulative_row_counts   # by position, inclusive; NULL if the items are rows
    const FeatureInfo* info


cdef inline Value get_value(const SortedFeatureView* view, Size position) noexcept nogil:
    return read_value(view.values, view.items[position])


cdef inline bint has_bin_items(const SortedFeatureView* view) noexcept nogil:
    return view.cumulative_row_counts != NULL


cdef inline Size count_rows(const SortedFeatureView* view, Size item_count) noexcept nogil:
    """Return the number of rows in the first `item_count` items."""
    return view.cumulative_row_counts[item_count - 1] if has_bin_items(view) else item_count


cdef inline Size count_non_missing(const SortedFeatureView* view) noexcept nogil:
    """Return the number of items whose value is not NaN."""
    cdef Size item_count = view.item_count
    while item_count and isnan(get_value(view, item_count - 1)):
        item_count -= 1
    return item_count


cdef inline bint is_separable(Value lower, Value upper) noexcept nogil:
    """scikit-learn splits only between values more than FEATURE_THRESHOLD apart, added in float32."""
    cdef Value limit = lower + <Value> 1e-7
    return upper > limit


cdef inline bint is_pair_separable(Value first, Value second) noexcept nogil:
    """The values may be in either order, or NaN."""
    return is_separable(first, second) | is_separable(second, first) | ((first != first) != (second != second))

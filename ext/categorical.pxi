# Categorical splits. Given an ordering of its categories, a feature is scanned as if its values were ranks.
# Depends on: matrix_reader (Column), feature_index (MAX_BINS), feature_view (SortedFeatureView).

cdef enum:
    MAX_EXHAUSTIVE_CATEGORIES = 8

ctypedef pair[double, Size] KeyedPosition  # first: the sort key; second: the position in the view


cdef struct CategorySet:    # a bitset of MAX_BINS category codes
    uint64_t[2] words


cdef inline bint contains_category(const CategorySet* categories, Size code) noexcept nogil:
    return categories.words[code >> 6] >> (code & 63) & 1


@cython.final
cdef class CategoryOrderer:
    """Generates the orderings to scan for one categorical feature in one node.

    With one target sum per bin, the best subset is a prefix of the ordering by mean (Fisher, 1958). With
    several, there is one ordering per subset, which comes first in it. Above MAX_EXHAUSTIVE_CATEGORIES there
    is instead one ordering per target sum, by its mean.
    """

    cdef SortedFeatureView bins_by_code
    cdef Size category_count, target_sum_count
    # The current ordering. A code that is absent from the node has infinite rank.
    cdef Value[MAX_BINS] rank_by_code
    cdef vector[Value] rank_by_bin, rank_by_row
    cdef Index[MAX_BINS] items
    cdef Size[MAX_BINS] cumulative_row_counts

    def __cinit__(self, FeatureIndex index):
        self.rank_by_bin.resize(index.total_bin_count, NAN)

    cdef Size begin_feature(self, const SortedFeatureView* bins_by_code, Size sum_count) noexcept nogil:
        """Return the number of orderings."""
        self.bins_by_code = bins_by_code[0]
        self.category_count = count_non_missing(bins_by_code)
        self.target_sum_count = sum_count - 1
        if self.target_sum_count == 1 or self.category_count <= 2:
            return 1
        if self.category_count <= MAX_EXHAUSTIVE_CATEGORIES:
            return (1 << (self.category_count - 1)) - 1
        return self.target_sum_count

    cdef SortedFeatureView apply_ordering(self, Size ordering) noexcept nogil:
        """Return the bins in the ordering with this index. Equal means are ordered by code."""
        cdef KeyedPosition[MAX_BINS] keys
        cdef SortedFeatureView view = self.bins_by_code
        cdef const double* bin_sums
        cdef Size position, code, rank, row_count = 0
        for position in range(view.item_count):
            bin_sums = view.sums + view.sums_stride * view.items[position]
            if self.target_sum_count > 1 and self.category_count <= MAX_EXHAUSTIVE_CATEGORIES:
                # The subset is the bitmask `ordering + 1`. Its categories get key 0, and the others key 1.
                keys[position].first = not (ordering + 1) >> min(position, <Size> MAX_EXHAUSTIVE_CATEGORIES) & 1
            else:
                keys[position].first = bin_sums[1 + ordering] / bin_sums[0] if bin_sums[0] > 0 else 0
            keys[position].second = position
        sort(&keys[0], &keys[0] + self.category_count)
        for code in range(MAX_BINS):
            self.rank_by_code[code] = INFINITY
        for rank in range(view.item_count):
            position = keys[rank].second
            row_count += view.cumulative_row_counts[position]
            if position:
                row_count -= view.cumulative_row_counts[position - 1]
            self.items[rank] = view.items[position]
            self.cumulative_row_counts[rank] = row_count
            if rank < self.category_count:
                self.rank_by_bin[view.items[position]] = rank
                self.rank_by_code[<Size> get_value(&view, position)] = rank
        view.items = &self.items[0]
        view.values = make_contiguous_column(self.rank_by_bin.data())
        view.cumulative_row_counts = &self.cumulative_row_counts[0]
        return view

    cdef const Value* compute_row_ranks(self, const Index* rows, Size row_count, Column codes,
                                        Size n_samples) except NULL nogil:
        """Return an array of shape (n_samples,) with the ranks of `rows` in the current ordering."""
        cdef Size i
        cdef Value code
        self.rank_by_row.resize(n_samples)
        for i in range(row_count):
            code = read_value(codes, rows[i])
            self.rank_by_row[rows[i]] = NAN if isnan(code) else self.rank_by_code[<Size> code]
        return self.rank_by_row.data()

    cdef CategorySet get_left_categories(self, double threshold) noexcept nogil:
        """Return the codes with rank <= `threshold`. Codes that are absent from the node go right."""
        cdef CategorySet categories
        cdef Size code
        categories.words[0] = categories.words[1] = 0
        for code in range(MAX_BINS):
            categories.words[code >> 6] |= <uint64_t> (self.rank_by_code[code] <= threshold) << (code & 63)
        return categories

# Divides a node's rows between its children, and sorts rows for nodes that keep no presorted order.
# Depends on: matrix_reader (Column), feature_index (to_sort_key), feature_view, criterion (Split),
# categorical (CategorySet).
#
# A node owns one range of every presorted feature. The partition is stable, so its children's ranges are
# sorted too. A range may also contain rows of other nodes, marked EXCLUDED, until a partition drops them.

cdef enum:                      # the values of `sides`, which is indexed by row
    RIGHT = 0
    LEFT = 1
    EXCLUDED = 2

cdef enum:
    SMALL_SORT_THRESHOLD = 48   # the maximum row_count of `sort_small`


cdef inline void partition_by_side(const Index* source, Index* destination, Size row_count, const uint8_t* sides,
                                   bint has_excluded, Index* scratch_indices) noexcept nogil:
    """Write the LEFT rows and then the RIGHT rows to `destination`, which may be `source`.

    Each row is written to both outputs and only one count advances, to avoid an unpredictable branch.
    """
    cdef Size i, side, left_count = 0, right_count = 0
    cdef Index row
    for i in range(row_count):
        row = source[i]
        side = sides[row]
        destination[left_count] = row
        scratch_indices[right_count] = row
        left_count += side & LEFT if has_excluded else side
        right_count = right_count + (side == RIGHT) if has_excluded else i + 1 - left_count
    for i in range(right_count):
        destination[left_count + i] = scratch_indices[i]


cdef inline void copy_included_rows(const Index* source, Index* destination, Size row_count,
                                    const uint8_t* sides) noexcept nogil:
    cdef Size i, included_count = 0
    for i in range(row_count):
        destination[included_count] = source[i]
        included_count += sides[source[i]] != EXCLUDED


cdef inline Size partition_by_value(Index* rows, Size row_count, Column column, Split split,
                                    const CategorySet* left_categories, uint8_t* sides, bint is_presorted,
                                    Index* scratch_indices) noexcept nogil:
    """Partition `rows` in place, and return the number that go left.

    `left_categories` is NULL for a threshold split. Unless `is_presorted`, the rows are marked EXCLUDED.
    """
    cdef Size i, left_count = 0
    cdef Index row
    cdef Value value
    cdef bint is_left
    for i in range(row_count):
        row = rows[i]
        value = read_value(column, row)
        if left_categories and not isnan(value):
            is_left = contains_category(left_categories, <Size> value)
        else:
            is_left = goes_left(value, split.threshold, split.missing_left)
        sides[row] = is_left if is_presorted else EXCLUDED
        rows[left_count] = row
        scratch_indices[i - left_count] = row
        left_count += is_left
    memcpy(rows + left_count, scratch_indices, (row_count - left_count) * sizeof(Index))
    return left_count


cdef Size mark_sides(const SortedFeatureView* view, Split split, uint8_t* sides) noexcept nogil:
    """Fill `sides` by binary search on the split's feature, and return the number of LEFT rows."""
    cdef Size position, middle, low = 0, high = view.item_count
    cdef Size missing_left_start = count_non_missing(view) if split.missing_left else view.item_count
    cdef const Index* rows = view.items
    while low < high:
        middle = (low + high) // 2
        if goes_left(get_value(view, middle), split.threshold, False):
            low = middle + 1
        else:
            high = middle
    for position in range(view.item_count):
        sides[rows[position]] = position < low or position >= missing_left_start
    return low + view.item_count - missing_left_start


cdef inline void sort_small(const Index* rows, Size row_count, Column column, Index* sorted_rows) noexcept nogil:
    """A stable enumeration sort: a row's position is the number of smaller keys, counted 4 at a time."""
    cdef int32_t[SMALL_SORT_THRESHOLD + 4] keys, positions
    cdef int32_t i, j, padded_count = (row_count + 3) & ~3
    for i in range(padded_count):
        keys[i] = to_sort_key(read_value(column, rows[min(<Size> i, row_count - 1)])) ^ 0x80000000U
        positions[i] = 0
    for i in range(<int32_t> row_count):
        for j in range(padded_count):
            positions[j] += keys[i] - (i < j) < keys[j]
    for i in range(<int32_t> row_count):
        sorted_rows[positions[i]] = rows[i]


@cython.final
cdef class RankSorter:
    """Sorts a node's rows by their precomputed ranks, with a two-level bitmap.

    Each row sets the bit of its rank in `words`. Each non-zero word sets one bit in `summary_words`.
    """

    cdef vector[uint64_t] words, summary_words
    cdef vector[Index] row_by_rank

    def __cinit__(self, Size n_samples):
        self.words.resize(n_samples // 64 + 1)
        self.row_by_rank.resize(n_samples)
        self.summary_words.resize(n_samples // 4096 + 1)

    cdef void sort_rows(self, const Index* rows, Size row_count, const Index* rank_by_row,
                        Index* sorted_rows) noexcept nogil:
        cdef uint64_t* words = self.words.data()
        cdef uint64_t* summary_words = self.summary_words.data()
        cdef uint64_t summary, word
        cdef Index* row_by_rank = self.row_by_rank.data()
        cdef Size i, rank, word_index, sorted_count = 0
        for i in range(row_count):
            rank = rank_by_row[rows[i]]
            row_by_rank[rank] = rows[i]
            words[rank >> 6] |= 1ULL << (rank & 63)
            summary_words[rank >> 12] |= 1ULL << (rank >> 6 & 63)
        for i in range(<Size> self.summary_words.size()):
            summary = summary_words[i]
            summary_words[i] = 0
            while summary:
                word_index = 64 * i + count_trailing_zeros(summary)
                summary &= summary - 1  # clears the lowest set bit
                word = words[word_index]
                words[word_index] = 0
                while word:
                    sorted_rows[sorted_count] = row_by_rank[64 * word_index + count_trailing_zeros(word)]
                    word &= word - 1
                    sorted_count += 1

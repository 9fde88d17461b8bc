# The types that the kernel shares with NumPy, and the rule that routes a value to a child node.
from libc.math cimport fabs
from libc.stdint cimport int32_t, uint8_t, uint32_t

ctypedef float Value        # a feature value: float32, as in scikit-learn and XGBoost
ctypedef uint32_t Index     # the index of a row or of a bin
ctypedef Py_ssize_t Size

ctypedef fused Real:        # some libraries compare feature values in float64
    float
    double

cdef struct Node:
    double threshold        # value <= threshold goes left
    int32_t feature         # -1 in a leaf
    int32_t left
    int32_t right
    uint8_t missing_left    # whether missing values go left
    uint8_t stop_reason     # a StopReason
    uint8_t zero_missing    # whether zero counts as missing: LightGBM's zero_as_missing
    int32_t depth
    int32_t creation_order  # scikit-learn's node id
    int32_t row_count       # of rows with non-zero weight
    int32_t subset          # for a categorical split, 1 + its row in the tree's `subsets`; otherwise 0
    double weight
    double impurity
    double gain             # impurity minus the weighted mean impurity of the children

cdef struct Candidate:      # one valid split of a feature: a point on its gain curve
    double threshold
    double gain
    uint8_t missing_left


cdef inline bint goes_left(Real value, double threshold, bint missing_left) noexcept nogil:
    return (value <= threshold) | (missing_left & (value != value))


cdef inline bint is_missing(const Node* node, Real value) noexcept nogil:
    return value != value or (node.zero_missing and fabs(value) <= <float> 1e-35)


cdef inline bint goes_left_at_node(const Node* node, Real value, const uint8_t* subsets,
                                   Size subset_width) noexcept nogil:
    """Each row of `subsets` has a flag per category code. Its last flag applies to all other values."""
    cdef Size code
    if not (node.subset | node.zero_missing):
        return goes_left(value, node.threshold, node.missing_left)
    if is_missing(node, value):
        return node.missing_left
    if not node.subset:
        return value <= node.threshold
    code = <Size> value if 0 <= value < subset_width else subset_width - 1
    return subsets[(node.subset - 1) * subset_width + code]


cdef inline int32_t get_child(const Node* node, bint is_left) noexcept nogil:
    """Branchless, because the processor cannot predict `is_left`."""
    return node.right + is_left * (node.left - node.right)

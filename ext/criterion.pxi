# Split criteria: how a split is scored.
# Depends on: no other include.
#
# Each child is reduced to its weight and an impurity proxy, which is cheap to update during a scan and is
# higher for a purer child:
#
#     squared error    (sum of weight * y)²
#     Gini             sum over the classes of class_weight²
#     entropy          sum over the classes of class_weight * log2(class_weight)
#     Poisson          target_sum * log(target_sum / weight)
#     absolute error   -(sum of weight * |y - median|)
#     Newton           (sum of gradients)²
#
# `compute_score` combines both children into a score that ranks the splits of one node, and `compute_gain`
# converts a score to the decrease in impurity.

cpdef enum Criterion:
    SQUARED_ERROR
    GINI
    ENTROPY
    GAIN_RATIO              # entropy within a feature, and C4.5's gain ratio between features
    POISSON
    ABSOLUTE_ERROR
    NEWTON                  # a row's weight is its hessian, and its target sum is its negative gradient

cdef enum TargetKind:       # selects the specialization of the split scan
    TARGET_SCALAR           # squared error with one output
    TARGET_BINARY           # one output with at most 2 classes
    TARGET_MULTICLASS       # one output with 3 or more classes
    TARGET_VECTOR           # several outputs, or the Poisson criterion
    TARGET_MEDIAN           # absolute error, with any number of outputs
    TARGET_GRADIENT         # Newton boosting

cdef enum:
    NO_FEATURE = -1

cdef double MIN_NEWTON_GAIN = <float> 1e-6  # XGBoost's kRtEps
cdef double EPSILON = 2.220446049250313e-16


cdef struct Split:
    Size feature            # NO_FEATURE until a valid split is found
    double threshold
    bint missing_left
    double score            # increases with the gain; comparable only within one node
    double weight_left
    double target_sum_left  # Newton boosting only


cdef struct SplitSearch:
    # Constant within a tree.
    Criterion criterion
    TargetKind target_kind
    Size n_classes                      # TARGET_BINARY and TARGET_MULTICLASS; otherwise 0
    Size n_outputs
    Size target_width                   # target columns of TARGET_VECTOR and TARGET_MEDIAN; otherwise 0
    Size min_samples_leaf
    double min_weight_leaf
    double reg_lambda
    bint is_quantized                   # whether a bin may hold several distinct values
    bint has_integer_weights            # small integers, whose sums are exact
    const double* x_log_x_table         # x * log2(x) for those sums, or NULL
    # The current node.
    Size row_count
    double impurity
    double parent_score                 # the score of the node without a split
    double* node_sums                   # laid out as a bin's sums: [0] is the weight
    # The current scan.
    double* target_sums_left            # by class or by target column
    const double* absolute_error_left   # by the number of rows in the left child
    const double* absolute_error_right
    Split best_split
    double score_bound                  # see `is_below_bound`
    vector[Candidate]* candidates       # if not NULL, receives every valid split, and best_split is not set


cdef inline double compute_class_term(const SplitSearch* search, bint is_entropy, double weight) noexcept nogil:
    """Return the contribution of one class of this `weight` to a child's impurity proxy."""
    if not is_entropy:
        return weight * weight
    if search.x_log_x_table:
        return search.x_log_x_table[<Size> weight]
    return weight * log2(weight) if weight > 0 else 0


cdef inline double compute_column_term(const SplitSearch* search, double target_sum, double weight,
                                       double node_target_sum) noexcept nogil:
    """Return the contribution of one target column. Poisson forbids a child whose `target_sum` is 0."""
    if search.criterion != POISSON:
        return compute_class_term(search, search.criterion == ENTROPY, target_sum)
    return target_sum * log(target_sum / weight) if target_sum > 1e-12 * node_target_sum else -INFINITY


cdef inline float compute_newton_term(double squared_gradient_sum, double regularized_hessian) noexcept nogil:
    """Return G² / (H + λ) in float32, as XGBoost does, so that near ties resolve identically."""
    return <float> squared_gradient_sum / <float> regularized_hessian


cdef inline double compute_score(const SplitSearch* search, double proxy_left, double proxy_right,
                                 double weight_left, double weight_right) noexcept nogil:
    """Gini and squared error use scikit-learn's order of operations, so that ties resolve identically."""
    cdef float children_score
    if search.criterion == SQUARED_ERROR:
        return proxy_left / weight_left + proxy_right / weight_right
    if search.criterion == GINI:
        return (-weight_right * (1 - proxy_right / (weight_right * weight_right))
                - weight_left * (1 - proxy_left / (weight_left * weight_left)))
    if search.criterion == ENTROPY:
        return ((proxy_left - compute_class_term(search, True, weight_left))
                + (proxy_right - compute_class_term(search, True, weight_right)))
    if search.criterion == NEWTON:
        children_score = compute_newton_term(proxy_left, weight_left) + compute_newton_term(proxy_right, weight_right)
        return <float> (children_score - <float> search.parent_score)
    return proxy_left + proxy_right


cdef inline double compute_gain(const SplitSearch* search, double score) noexcept nogil:
    """Return the decrease in impurity per unit of the node's weight."""
    cdef double weight = search.node_sums[0]
    if search.criterion == NEWTON:
        return score / weight
    if search.criterion == SQUARED_ERROR or search.criterion == POISSON:
        return max(0.0, (score - search.parent_score) / weight)
    return max(0.0, search.impurity + score / weight)


cdef inline double compute_gain_ratio(const SplitSearch* search, const Split* split) noexcept nogil:
    cdef double fraction = split.weight_left / search.node_sums[0]
    cdef double split_information = -(fraction * log2(fraction) + (1 - fraction) * log2(1 - fraction))
    return compute_gain(search, split.score) / split_information


cdef inline bint is_below_bound(double score_bound, double proxy_left, double proxy_right,
                                double weight_left, double weight_right) noexcept nogil:
    """Test proxy_left / weight_left + proxy_right / weight_right < score_bound without dividing.

    `score_bound` is slightly below that sum for the best split, so rounding cannot reject a better split.
    """
    return proxy_left * weight_right + proxy_right * weight_left < score_bound * (weight_left * weight_right)


cdef inline bint has_best_split(const SplitSearch* search) noexcept nogil:
    return search.best_split.feature != NO_FEATURE


cdef inline void set_best_split(SplitSearch* search, Split split) noexcept nogil:
    cdef double score_offset
    search.best_split = split
    if search.criterion == NEWTON:
        search.score_bound = (split.score + search.parent_score) * (1 - 1e-6)
    else:
        score_offset = search.node_sums[0] if search.criterion == GINI else 0
        search.score_bound = (split.score + score_offset) * (1 - 1e-12)


cdef inline void reset_best_split(SplitSearch* search) noexcept nogil:
    cdef bint requires_gain = search.criterion == NEWTON and not search.candidates
    cdef double min_score = MIN_NEWTON_GAIN if requires_gain else -INFINITY
    set_best_split(search, Split(NO_FEATURE, NAN, False, min_score, 0, 0))

# The split scan: finds the best split on one feature. Read it from `scan_view`, at the end.
# Depends on: feature_view (SortedFeatureView), criterion (SplitSearch, scores), absolute_error.
#
#     start with every item in the right child
#     for each item, in ascending order of value:
#         move it to the left child, updating the running sums       move_item_left
#         score the split between it and the next item               compute_score
#         if that beats the best score and is valid, record it       evaluate_candidate

# One tag type per TargetKind. Cython compiles `scan_items` once for each, and resolves `Target is ...` at
# compile time.
cdef struct ScalarTarget:
    char unused
cdef struct BinaryTarget:
    char unused
cdef struct MulticlassTarget:
    char unused
cdef struct VectorTarget:
    char unused
cdef struct MedianTarget:
    char unused
cdef struct GradientTarget:
    char unused
ctypedef fused Target:
    ScalarTarget
    BinaryTarget
    MulticlassTarget
    VectorTarget
    MedianTarget
    GradientTarget


cdef struct ChildSums:
    double weight
    double target_sum       # for two classes, the weight of class 1


cdef struct ImpurityProxies:
    double left
    double right


cdef int evaluate_candidate(SplitSearch* search, const SortedFeatureView* view, Size position,
                            Size non_missing_count, bint missing_left, double score,
                            double weight_left) except -1 nogil:
    """Record the split after `position` if it is valid. Few splits get here, so validation is deferred."""
    cdef Size row_count_left = count_rows(view, position + 1)
    cdef double min_child_weight = min(weight_left, search.node_sums[0] - weight_left)
    cdef double threshold = INFINITY  # separates the missing values from all others
    cdef Value lower, upper
    if missing_left:
        row_count_left += search.row_count - count_rows(view, non_missing_count)
    if min(row_count_left, search.row_count - row_count_left) < search.min_samples_leaf:
        return 0
    if min_child_weight < search.min_weight_leaf or min_child_weight <= 0:
        return 0
    if position + 1 < non_missing_count:
        lower = get_value(view, position)
        upper = get_value(view, position + 1)
        if not is_separable(lower, upper):
            return 0
        threshold = <double> lower / 2 + <double> upper / 2
    if non_missing_count == view.item_count:  # missing values at prediction time go to the larger child
        missing_left = 2 * row_count_left > search.row_count
    if search.candidates:
        search.candidates.push_back(Candidate(threshold, compute_gain(search, score), missing_left))
        return 0
    set_best_split(search, Split(view.feature, threshold, missing_left, score, weight_left, 0))
    return 0


cdef int evaluate_newton_candidate(SplitSearch* search, const SortedFeatureView* view, Size position,
                                   Size non_missing_count, bint missing_left, double score, double weight_left,
                                   double target_sum_left) except -1 nogil:
    """`evaluate_candidate` with XGBoost's rules for ties, thresholds and missing values.

    XGBoost tests value < split_value, so the threshold is the float64 just below `split_value`.
    """
    cdef Value lower = get_value(view, position), upper, split_value
    cdef double threshold = INFINITY
    cdef bint is_categorical = view.info.is_categorical
    if min(weight_left, search.node_sums[0] - weight_left) < search.min_weight_leaf:
        return 0
    # XGBoost's exact method scans in descending order when missing values go left or the feature has none.
    # Within such a scan, the higher threshold therefore wins a tie.
    missing_left |= not (search.is_quantized or view.info.has_missing)
    if score == search.best_split.score and not (
        missing_left and search.best_split.missing_left and search.best_split.feature == view.feature
        and not is_categorical
    ):
        return 0
    if position + 1 < non_missing_count:
        upper = get_value(view, position + 1)
        if lower == upper:
            return 0
        split_value = lower / 2 + upper / 2
        if search.is_quantized and not is_categorical:  # the lower bound of the next bin, even if it is empty
            split_value = read_value(view.values, view.items[position] + 1)
        threshold = nextafter(split_value if split_value > lower else upper, -INFINITY)
    elif not (search.is_quantized or is_categorical):
        split_value = lower + (<Value> fabs(lower) + <Value> 1e-6)
        threshold = nextafter(split_value, -INFINITY) if split_value > lower else INFINITY
    if search.candidates:
        search.candidates.push_back(Candidate(threshold, compute_gain(search, score), missing_left))
        return 0
    set_best_split(search, Split(view.feature, threshold, missing_left, score, weight_left, target_sum_left))
    return 0


cdef inline void compute_multiclass_proxies(const SplitSearch* search, ImpurityProxies* proxies) noexcept nogil:
    cdef bint is_entropy = search.criterion == ENTROPY
    cdef double proxy_left = 0, proxy_right = 0
    cdef Size k
    for k in range(search.n_classes):
        proxy_left += compute_class_term(search, is_entropy, search.target_sums_left[k])
        proxy_right += compute_class_term(search, is_entropy, search.node_sums[1 + k] - search.target_sums_left[k])
    proxies.left = proxy_left
    proxies.right = proxy_right


cdef inline void compute_vector_proxies(const SplitSearch* search, double weight_left, double weight_right,
                                        ImpurityProxies* proxies) noexcept nogil:
    """Each proxy is the mean over the outputs."""
    cdef double proxy_left = 0, proxy_right = 0, node_sum, sum_left
    cdef Size k
    for k in range(search.target_width):
        node_sum = search.node_sums[1 + k]
        sum_left = search.target_sums_left[k]
        proxy_left += compute_column_term(search, sum_left, weight_left, node_sum)
        proxy_right += compute_column_term(search, node_sum - sum_left, weight_right, node_sum)
    proxies.left = proxy_left / search.n_outputs
    proxies.right = proxy_right / search.n_outputs


cdef inline void move_class_weights_left(SplitSearch* search, const double* item_sums, bint is_bin) noexcept nogil:
    cdef Size k
    if is_bin:
        for k in range(search.n_classes):
            search.target_sums_left[k] += item_sums[1 + k]
    else:  # a row has a weight and a class index
        search.target_sums_left[<Size> item_sums[1]] += item_sums[0]


cdef inline void move_item_left(Target* tag, SplitSearch* search, const SortedFeatureView* view, Size position,
                                ChildSums* left) noexcept nogil:
    cdef const double* item_sums = view.sums + view.sums_stride * view.items[position]
    cdef Size k
    left.weight += item_sums[0]
    if Target is MulticlassTarget:
        move_class_weights_left(search, item_sums, has_bin_items(view))
    elif Target is VectorTarget:
        for k in range(search.target_width):
            search.target_sums_left[k] += item_sums[1 + k]
    else:
        left.target_sum += item_sums[1]


cdef Size skip_dominated_splits(const SplitSearch* search, const SortedFeatureView* view, Size position, Size end,
                                ChildSums* left) noexcept nogil:
    """Move items left from `position` until a split may beat the best. Return its position, or `end`.

    Most of a fit is spent in this loop. It is `is_below_bound` for a single target sum S and weight W, using

        S_left² / W_left + S_right² / W_right = S² / W + W * (S_left - W_left * S / W)² / (W_left * W_right)

    where each child's weight includes reg_lambda.
    """
    cdef const Index* items = view.items
    cdef const double* sums = view.sums
    cdef const double* item_sums
    cdef Size sums_stride = view.sums_stride
    cdef double reg_lambda = search.reg_lambda
    cdef double weight = search.node_sums[0] + 2 * reg_lambda
    cdef double target_sum = search.node_sums[1]
    cdef double mean = target_sum / weight
    cdef double weight_left = left.weight, target_sum_left = left.target_sum
    cdef double regularized_weight_left, deviation
    cdef double bound = search.score_bound
    if search.criterion == GINI:  # for two classes, Gini's sum is twice that of squared error plus a constant
        bound = (bound + 2 * target_sum - weight) / 2
    bound = (bound - target_sum * mean) / weight
    while position < end:
        item_sums = sums + sums_stride * items[position]
        weight_left += item_sums[0]
        target_sum_left += item_sums[1]
        regularized_weight_left = weight_left + reg_lambda
        deviation = target_sum_left - mean * regularized_weight_left
        if not likely(deviation * deviation < bound * regularized_weight_left * (weight - regularized_weight_left)):
            break
        position += 1
    left.weight = weight_left
    left.target_sum = target_sum_left
    return position


cdef inline Size skip_dominated_gini_splits(SplitSearch* search, const SortedFeatureView* view, Size position, Size end,
                                            ChildSums* left, ImpurityProxies* proxies) noexcept nogil:
    """`skip_dominated_splits` for Gini on three or more classes, where the items are rows.

    A row changes only the square of its own class, so the proxies are updated in constant time.
    """
    cdef const Index* items = view.items
    cdef const double* sums = view.sums
    cdef const double* node_class_weights = search.node_sums + 1
    cdef const double* item_sums
    cdef double* class_weights_left = search.target_sums_left
    cdef Size k, sums_stride = view.sums_stride
    cdef double node_weight = search.node_sums[0], weight_left = left.weight, bound = search.score_bound
    cdef double row_weight, class_weight_left
    cdef double proxy_left = proxies.left, proxy_right = proxies.right
    # With fractional weights, rounding error accumulates in the updates. The proxies then only reject
    # splits, with this tolerance, and are recomputed for the others.
    cdef double tolerance = 0
    if not search.has_integer_weights:
        tolerance = 8 * EPSILON * view.item_count * node_weight * node_weight
    while position < end:
        item_sums = sums + sums_stride * items[position]
        row_weight = item_sums[0]
        k = <Size> item_sums[1]
        class_weight_left = class_weights_left[k] + row_weight
        class_weights_left[k] = class_weight_left
        weight_left += row_weight
        proxy_left += row_weight * (2 * class_weight_left - row_weight)
        proxy_right -= row_weight * (2 * (node_class_weights[k] - class_weight_left) + row_weight)
        if not likely(is_below_bound(bound, proxy_left, proxy_right + tolerance, weight_left, node_weight - weight_left)):
            break
        position += 1
    left.weight = weight_left
    proxies[0] = ImpurityProxies(proxy_left, proxy_right)
    if tolerance:
        compute_multiclass_proxies(search, proxies)
    return position


cdef inline int scan_items(Target* tag, SplitSearch* search, const SortedFeatureView* view,
                           Size non_missing_count, bint missing_left) except -1 nogil:
    """Score every split with the missing values in one child. Of equal scores, the first wins."""
    cdef bint is_entropy = search.criterion == ENTROPY
    cdef bint has_running_proxies = not is_entropy and not has_bin_items(view)  # for MulticlassTarget
    cdef const double* node_sums = search.node_sums
    cdef ChildSums left = ChildSums(0, 0)
    cdef ImpurityProxies proxies = ImpurityProxies(0, 0)
    cdef double weight_right, target_sum_right, score
    cdef Size k, position
    cdef Size missing_count_left = view.item_count - non_missing_count if missing_left else 0
    cdef Size split_count = non_missing_count - 1
    if non_missing_count < view.item_count and not missing_left:
        split_count += 1  # the split between the missing values and all others

    if Target is MulticlassTarget or Target is VectorTarget:
        for k in range(search.n_classes + search.target_width):
            search.target_sums_left[k] = 0
            proxies.right += node_sums[1 + k] * node_sums[1 + k]
    for k in range(missing_count_left):
        move_item_left(tag, search, view, non_missing_count + k, &left)
    if Target is MulticlassTarget and missing_count_left:
        compute_multiclass_proxies(search, &proxies)

    position = -1
    while position + 1 < split_count:
        # 1. Move items to the left child, up to the next split that needs a score.
        if Target is ScalarTarget or Target is GradientTarget or (Target is BinaryTarget and not is_entropy):
            position = skip_dominated_splits(search, view, position + 1, split_count, &left)
        elif Target is MulticlassTarget and has_running_proxies:
            position = skip_dominated_gini_splits(search, view, position + 1, split_count, &left, &proxies)
        else:
            position += 1
            move_item_left(tag, search, view, position, &left)
        if position == split_count:
            break

        # 2. Compute the impurity proxies of both children.
        weight_right = node_sums[0] - left.weight
        target_sum_right = node_sums[1] - left.target_sum
        if Target is ScalarTarget or Target is GradientTarget:
            proxies.left = left.target_sum * left.target_sum
            proxies.right = target_sum_right * target_sum_right
        elif Target is BinaryTarget:
            proxies.left = (compute_class_term(search, is_entropy, left.weight - left.target_sum)
                            + compute_class_term(search, is_entropy, left.target_sum))
            proxies.right = (compute_class_term(search, is_entropy, weight_right - target_sum_right)
                             + compute_class_term(search, is_entropy, target_sum_right))
        elif Target is VectorTarget:
            compute_vector_proxies(search, left.weight, weight_right, &proxies)
        elif Target is MedianTarget:
            proxies.left = -search.absolute_error_left[missing_count_left + position + 1]
            proxies.right = -search.absolute_error_right[missing_count_left + position + 1]
        elif not has_running_proxies:
            compute_multiclass_proxies(search, &proxies)
            if not is_entropy and likely(is_below_bound(search.score_bound, proxies.left, proxies.right,
                                                        left.weight, weight_right)):
                continue

        # 3. Score the split, and record it if it is the best so far.
        if Target is GradientTarget:
            score = compute_score(search, proxies.left, proxies.right, left.weight + search.reg_lambda,
                                  weight_right + search.reg_lambda)
            if score >= search.best_split.score:
                evaluate_newton_candidate(search, view, position, non_missing_count, missing_left, score,
                                          left.weight, left.target_sum)
        else:
            score = compute_score(search, proxies.left, proxies.right, left.weight, weight_right)
            if score > search.best_split.score:
                evaluate_candidate(search, view, position, non_missing_count, missing_left, score, left.weight)
    return 0


cdef int scan_view(SplitSearch* search, const SortedFeatureView* view,
                   AbsoluteErrorCalculator absolute_error) except -1 nogil:
    """Scan with the missing values on the right and then on the left. Return 0 if the feature is constant."""
    cdef Size non_missing_count = count_non_missing(view)
    cdef bint has_missing = non_missing_count < view.item_count
    cdef int missing_left
    if non_missing_count == 0:
        return 0
    if (search.criterion != NEWTON and not has_missing
            and not is_separable(get_value(view, 0), get_value(view, non_missing_count - 1))):
        return 0
    for missing_left in range(2 if has_missing else 1):
        if search.target_kind == TARGET_GRADIENT:
            scan_items(<GradientTarget*> NULL, search, view, non_missing_count, missing_left)
        elif search.target_kind == TARGET_MEDIAN:
            absolute_error.compute_errors(search, view, non_missing_count if missing_left else 0)
            scan_items(<MedianTarget*> NULL, search, view, non_missing_count, missing_left)
        elif search.target_kind == TARGET_VECTOR:
            scan_items(<VectorTarget*> NULL, search, view, non_missing_count, missing_left)
        elif search.target_kind == TARGET_SCALAR:
            scan_items(<ScalarTarget*> NULL, search, view, non_missing_count, missing_left)
        elif search.target_kind == TARGET_BINARY:
            scan_items(<BinaryTarget*> NULL, search, view, non_missing_count, missing_left)
        else:
            scan_items(<MulticlassTarget*> NULL, search, view, non_missing_count, missing_left)
    return 1

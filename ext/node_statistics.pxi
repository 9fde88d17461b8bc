# Computes a node's statistics. Each function writes node_sums, impurity and parent_score to `search`, and
# the node's prediction to `value`.
# Depends on: criterion (SplitSearch), absolute_error (medians).


cdef inline void compute_regression_statistics(SplitSearch* search, const Index* rows, const double* targets,
                                               const double* row_sums, double* value) noexcept nogil:
    # Deviations are measured from the first target, so a constant target has an exact mean and variance 0.
    cdef double origin = targets[rows[0]]
    cdef double weight = 0, target_sum = 0, deviation_sum = 0, squared_deviation_sum = 0
    cdef double deviation, mean_deviation
    cdef const double* sums
    cdef Size i
    if search.row_count == 1:  # half the nodes of a fully grown tree
        search.node_sums[0] = row_sums[2 * <Size> rows[0]]
        search.impurity = 0
        value[0] = origin
        return
    for i in range(search.row_count):
        sums = &row_sums[2 * <Size> rows[i]]
        deviation = targets[rows[i]] - origin
        weight += sums[0]
        target_sum += sums[1]
        deviation_sum += sums[0] * deviation
        squared_deviation_sum += sums[0] * deviation * deviation
    mean_deviation = deviation_sum / weight
    search.node_sums[0] = weight
    search.node_sums[1] = target_sum
    search.impurity = max(0.0, squared_deviation_sum / weight - mean_deviation * mean_deviation)
    search.parent_score = target_sum * target_sum / weight
    value[0] = origin + mean_deviation


cdef inline void compute_class_statistics(SplitSearch* search, const Index* rows, const double* row_sums,
                                          double* value) noexcept nogil:
    """`value` has shape (n_classes,), and receives the class proportions."""
    cdef Size i, k, n_classes = search.n_classes
    cdef double weight = 0, squared_weight_sum = 0, entropy = 0, negative_weight = 0, positive_weight = 0
    cdef const double* sums
    memset(value, 0, n_classes * sizeof(double))
    if n_classes == 2:  # sums in registers, because repeated additions to one address stall the pipeline
        for i in range(search.row_count):
            sums = row_sums + 2 * <Size> rows[i]
            negative_weight += sums[0] - sums[1]
            positive_weight += sums[1]
        value[0] = negative_weight
        value[1] = positive_weight
    else:
        for i in range(search.row_count):
            sums = row_sums + 2 * <Size> rows[i]
            value[<Size> sums[1]] += sums[0]
    for k in range(n_classes):
        weight += value[k]
        squared_weight_sum += value[k] * value[k]
        search.node_sums[1 + k] = value[k]
    search.node_sums[0] = weight
    if n_classes == 2:
        search.node_sums[1] = value[1]
    for k in range(n_classes):
        value[k] /= weight
        if search.criterion == ENTROPY and value[k] > 0:
            entropy -= value[k] * log2(value[k])
    search.impurity = entropy if search.criterion == ENTROPY else 1 - squared_weight_sum / (weight * weight)


cdef int compute_vector_statistics(SplitSearch* search, const Index* rows, const double* targets,
                                   const double* row_sums, AbsoluteErrorCalculator absolute_error,
                                   double* value) except -1 nogil:
    """`value` has shape (target_width,). Classes are one-hot columns, whose variances sum to Gini impurity."""
    cdef Size i, k, width = search.target_width, row_stride = 1 + search.target_width
    cdef double weight, y, row_weight, prediction, deviation_sum, loss = 0, proxy = 0
    memset(search.node_sums, 0, row_stride * sizeof(double))
    for i in range(search.row_count):
        for k in range(row_stride):
            search.node_sums[k] += row_sums[rows[i] * row_stride + k]
    weight = search.node_sums[0]
    for k in range(width):
        prediction = targets[rows[0] * width + k]
        deviation_sum = 0
        for i in range(search.row_count):
            deviation_sum += row_sums[rows[i] * row_stride] * (targets[rows[i] * width + k] - prediction)
        prediction += deviation_sum / weight
        if search.criterion == GINI or search.criterion == ENTROPY:
            prediction = search.node_sums[1 + k] / weight  # so that classes of equal weight tie exactly
        elif search.criterion == ABSOLUTE_ERROR:
            prediction = absolute_error.compute_median(search, rows, row_sums, k)
        for i in range(search.row_count):
            y = targets[rows[i] * width + k]
            row_weight = row_sums[rows[i] * row_stride]
            if search.criterion == ABSOLUTE_ERROR:
                loss += row_weight * fabs(y - prediction)
            elif search.criterion == SQUARED_ERROR or search.criterion == GINI:
                loss += row_weight * (y - prediction) * (y - prediction)
            elif y > 0 and prediction > 0:
                loss += row_weight * y * (log(y / prediction) if search.criterion == POISSON else -log2(prediction))
        value[k] = prediction
        proxy += compute_column_term(search, search.node_sums[1 + k], weight, 0)
    search.impurity = max(0.0, loss / weight / search.n_outputs)
    search.parent_score = proxy / search.n_outputs
    if search.criterion != POISSON:
        search.parent_score /= weight
    return 0


cdef inline void compute_newton_statistics(SplitSearch* search, double hessian_sum, double residual_sum,
                                           double* value) noexcept nogil:
    """`value` is the Newton step -G / (H + λ). As in XGBoost, it is 0 in a root with H < min_child_weight."""
    cdef double regularized_hessian = hessian_sum + search.reg_lambda
    search.node_sums[0] = hessian_sum
    search.node_sums[1] = residual_sum
    search.impurity = 0
    search.parent_score = compute_newton_term(residual_sum * residual_sum, regularized_hessian)
    value[0] = <float> (residual_sum / regularized_hessian) if hessian_sum >= search.min_weight_leaf else 0

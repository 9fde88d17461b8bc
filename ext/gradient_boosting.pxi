# Gradient boosting. Each round computes the residuals, fits a tree to them, and adds the tree's predictions,
# multiplied by the learning rate, to the margins.
# Depends on: tree_builder.
#
# `margins` and `residuals` have shape (n_outputs, n_samples). n_outputs is n_classes for 3 or more classes,
# and otherwise 1. `y` and `weights` have shape (n_samples,).

cpdef enum Loss:
    SQUARED_LOSS
    LOG_LOSS


def run_gradient_boosting(TreeBuilder builder, Loss loss, const double[::1] y, const double[::1] weights,
                          double[:, ::1] margins, double learning_rate, const uint32_t[:, ::1] seeds,
                          find_nodes_to_prune=None):
    """Build one tree per entry of `seeds`, of shape (round_count, n_outputs), and update `margins` in place.

    `find_nodes_to_prune`, if given, maps a tree's nodes to the ids of those to collapse. Return (nodes, values,
    subsets, tree_ends, losses), where `losses` is the mean loss before each round and after the last.
    """
    cdef double[:, ::1] residuals = np.empty_like(margins)
    cdef vector[double] losses
    cdef vector[Size] tree_ends
    cdef Size round_index, output, n_outputs = margins.shape[0]
    with nogil:
        for round_index in range(seeds.shape[0]):
            losses.push_back(fill_residuals(loss, y, weights, margins, residuals))
            for output in range(n_outputs):
                builder.append_tree(&residuals[output, 0], &weights[0], seeds[round_index, output])
                if find_nodes_to_prune is not None:
                    prune_current_tree(builder, find_nodes_to_prune)
                update_leaves_and_margins(builder, loss, n_outputs, &residuals[output, 0], &weights[0],
                                          learning_rate, &margins[output, 0])
                tree_ends.push_back(builder.nodes.size())
        losses.push_back(fill_residuals(loss, y, weights, margins, residuals))
    return (*builder.export_trees(), tree_ends, copy_to_array(losses.data(), losses.size(), FLOAT64_DTYPE))


def compute_residuals(Loss loss, const double[::1] y, const double[::1] weights, const double[:, ::1] margins):
    """Return (residuals, mean loss)."""
    cdef double[:, ::1] residuals = np.empty_like(margins)
    cdef double mean_loss
    with nogil:
        mean_loss = fill_residuals(loss, y, weights, margins, residuals)
    return residuals.base, mean_loss


cdef double fill_residuals(Loss loss, const double[::1] y, const double[::1] weights,
                           const double[:, ::1] margins, double[:, ::1] residuals) noexcept nogil:
    """Write the negative gradient of the loss, which is y minus the prediction. Return the weighted mean loss."""
    cdef Size row, k, n_outputs = margins.shape[0]
    cdef double total_loss = 0, total_weight = 0, row_loss, margin, sign, odds, max_margin, normalizer
    for row in range(y.shape[0]):
        margin = margins[0, row]
        if loss == SQUARED_LOSS:
            residuals[0, row] = y[row] - margin
            row_loss = residuals[0, row] * residuals[0, row]
        elif n_outputs == 1:  # the logistic function, with an exponent <= 0 so that it cannot overflow
            sign = 2 * y[row] - 1
            margin *= sign  # the log-odds of the true class
            odds = exp(-fabs(margin))
            residuals[0, row] = sign * (odds if margin > 0 else 1) / (1 + odds)
            row_loss = log(1 + odds) + max(-margin, 0.0)
        else:  # softmax
            max_margin = margin
            for k in range(1, n_outputs):
                max_margin = max(max_margin, margins[k, row])
            normalizer = 0
            for k in range(n_outputs):
                residuals[k, row] = exp(margins[k, row] - max_margin)
                normalizer += residuals[k, row]
            for k in range(n_outputs):
                residuals[k, row] = (y[row] == k) - residuals[k, row] / normalizer
            row_loss = log(normalizer) + max_margin - margins[<Size> y[row], row]
        total_loss += weights[row] * row_loss
        total_weight += weights[row]
    return total_loss / total_weight


cdef int prune_current_tree(TreeBuilder builder, find_nodes_to_prune) except -1 with gil:
    nodes = copy_to_array(builder.get_node(0), builder.get_node_count(), NODE_DTYPE)
    for node_id in find_nodes_to_prune(nodes):
        builder.collapse_node(node_id)
    return builder.renumber_in_preorder()


cdef void update_leaves_and_margins(TreeBuilder builder, Loss loss, Size n_outputs, const double* residuals,
                                    const double* weights, double learning_rate, double* margins) noexcept nogil:
    """Set the current tree's leaf values, and add them to the margins of the rows with non-zero weight.

    No traversal is needed, because splitter.rows is already partitioned by leaf.
    """
    cdef Size node_id, i
    cdef const Node* node
    cdef const Index* rows
    cdef double* value
    cdef double mean_hessian, absolute_residual, step
    for node_id in range(builder.get_node_count()):
        node = builder.get_node(node_id)
        if node.feature >= 0:
            continue
        value = &builder.values[builder.root_offset + node_id]  # the leaf's mean residual
        rows = &builder.splitter.rows[builder.row_starts[node_id]]
        if loss == LOG_LOSS:  # one Newton step: divide by the mean of p * (1 - p)
            mean_hessian = 0
            for i in range(node.row_count):
                absolute_residual = fabs(residuals[rows[i]])  # p or 1 - p
                mean_hessian += weights[rows[i]] * absolute_residual * (1 - absolute_residual)
            mean_hessian /= node.weight
            value[0] = value[0] / mean_hessian if mean_hessian >= 1e-150 else 0
            if n_outputs > 1:
                value[0] *= (n_outputs - 1.0) / n_outputs
        step = learning_rate * value[0]
        for i in range(node.row_count):
            margins[rows[i]] += step


def draw_sample_mask(const double[::1] uniform_draws, Size sample_size):
    """Return a mask with `sample_size` True entries, by selection sampling (Knuth's Algorithm S).

    `uniform_draws` has one value in [0, 1) per row.
    """
    mask = np.empty(uniform_draws.shape[0], np.uint8)
    cdef uint8_t[::1] is_selected = mask
    cdef Size row, n_samples = uniform_draws.shape[0], remaining_count = sample_size
    with nogil:
        for row in range(n_samples):
            is_selected[row] = uniform_draws[row] * (n_samples - row) < remaining_count
            remaining_count -= is_selected[row]
    return mask.view(bool)

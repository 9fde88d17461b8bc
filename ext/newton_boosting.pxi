# Newton boosting, as in XGBoost: each row has a gradient and a hessian, and each leaf's value is one
# regularized Newton step. Margins and gradients are computed in float32, so that the sums equal XGBoost's.
# Depends on: matrix_reader, feature_index, criterion (EPSILON), tree_builder, gradient_boosting (Loss).
#
# `margins`, `residuals` (weighted negative gradients) and `hessians` have shape (n_outputs, n_samples).


def run_newton_boosting(TreeBuilder builder, Loss loss, const double[::1] y, const double[::1] weights,
                        float[:, ::1] margins, float learning_rate, double subsample, Size features_per_tree,
                        const uint32_t[:, ::1] seeds):
    """Build one tree per entry of `seeds`, of shape (round_count, n_outputs), and update `margins` in place.

    Return (nodes, values, subsets, tree_ends), where tree_ends[i] is the end of tree i in `nodes`.
    """
    cdef double[:, ::1] residuals = np.empty_like(margins, np.float64)
    cdef double[:, ::1] hessians = np.empty_like(margins, np.float64)
    cdef vector[Size] tree_ends
    cdef Size round_index, output, n_features = builder.splitter.index.n_features
    cdef uint32_t seed
    with nogil:
        for round_index in range(seeds.shape[0]):
            fill_gradients(loss, y, weights, margins, residuals, hessians)
            for output in range(margins.shape[0]):
                seed = seeds[round_index, output]
                sample_features(seed, n_features, features_per_tree, builder.splitter.tree_features)
                if subsample < 1:
                    subsample_rows(seed, subsample, &hessians[output, 0], y.shape[0])
                builder.append_tree(&residuals[output, 0], &hessians[output, 0], 0)
                if builder.gamma > 0:
                    prune_by_gamma(builder)
                update_newton_margins(builder, learning_rate, &hessians[output, 0], &margins[output, 0])
                tree_ends.push_back(builder.nodes.size())
    return (*builder.export_trees(), tree_ends)


def compute_gradients(Loss loss, const double[::1] y, const double[::1] weights, const float[:, ::1] margins):
    """Return (residuals, hessians)."""
    cdef double[:, ::1] residuals = np.empty_like(margins, np.float64)
    cdef double[:, ::1] hessians = np.empty_like(margins, np.float64)
    with nogil:
        fill_gradients(loss, y, weights, margins, residuals, hessians)
    return residuals.base, hessians.base


def draw_tree_sample(uint32_t seed, const double[::1] weights, double subsample, Size n_features,
                     Size features_per_tree):
    """Return the row mask and the feature list that `run_newton_boosting` uses for the tree with `seed`."""
    cdef vector[Size] features
    cdef double[::1] sampled_weights = np.array(weights)
    sample_features(seed, n_features, features_per_tree, features)
    if subsample < 1:
        subsample_rows(seed, subsample, &sampled_weights[0], sampled_weights.shape[0])
    return sampled_weights.base > 0, features


cdef void fill_gradients(Loss loss, const double[::1] y, const double[::1] weights, const float[:, ::1] margins,
                         double[:, ::1] residuals, double[:, ::1] hessians) noexcept nogil:
    cdef Size row, k, n_samples = y.shape[0], n_outputs = margins.shape[0]
    cdef float one = 1, min_hessian = 1e-16, max_exponent = 88.7  # typed, to keep the arithmetic in float32
    cdef float probability, weight, max_margin
    cdef double normalizer
    if loss == SQUARED_LOSS:
        for row in range(n_samples):
            weight = weights[row]
            residuals[0, row] = (<float> y[row] - margins[0, row]) * weight
            hessians[0, row] = weight
    elif n_outputs == 1:  # the logistic function
        for row in range(n_samples):
            weight = weights[row]
            probability = one / (expf(min(-margins[0, row], max_exponent)) + one)
            residuals[0, row] = (<float> y[row] - probability) * weight
            hessians[0, row] = max(probability * (one - probability), min_hessian) * weight
    else:  # softmax; XGBoost's hessian is 2 * p * (1 - p)
        for row in range(n_samples):
            weight = weights[row]
            max_margin = margins[0, row]
            for k in range(1, n_outputs):
                max_margin = max(max_margin, margins[k, row])
            normalizer = 0
            for k in range(n_outputs):
                residuals[k, row] = expf(margins[k, row] - max_margin)
                normalizer += residuals[k, row]
            for k in range(n_outputs):
                probability = <float> residuals[k, row] / <float> normalizer
                residuals[k, row] = (<float> (y[row] == k) - probability) * weight
                hessians[k, row] = max((probability + probability) * (one - probability), min_hessian) * weight
    for k in range(n_outputs):
        round_to_fixed_point(&residuals[k, 0], n_samples, False)
        round_to_fixed_point(&hessians[k, 0], n_samples, True)


cdef void round_to_fixed_point(double* values, Size count, bint preserves_positive) noexcept nogil:
    """Round `values` to multiples of one power of 2, small enough that few float32 values change.

    Every sum of them is then exact: it is independent of the order of addition, and histogram subtraction
    gives exactly 0 in empty bins. With `preserves_positive`, no positive value is rounded to 0.
    """
    cdef double[4] maxima = [1e-200, 0, 0, 0]
    cdef Size i, lane
    for i in range(0, count, 4):
        for lane in range(4):
            maxima[lane] = max(maxima[lane], fabs(values[min(i + lane, count - 1)]))
    cdef double sum_bound = exp2(ceil(log2(max(maxima[0], maxima[1], maxima[2], maxima[3]) * (count + 1))))
    cdef double shift = 1.5 * sum_bound  # adding it discards the bits below sum_bound * EPSILON
    cdef double min_positive = sum_bound * EPSILON if preserves_positive else 0
    cdef double rounded
    for i in range(count):
        rounded = (values[i] + shift) - shift
        values[i] = max(rounded, min_positive) if values[i] > 0 else rounded


cdef inline uint64_t hash_counter(uint64_t counter) noexcept nogil:
    """Return 64 pseudorandom bits: SplitMix64 (Steele, Lea and Flood, 2014)."""
    cdef uint64_t state = counter * 0x9E3779B97F4A7C15ULL
    state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9ULL
    state = (state ^ (state >> 27)) * 0x94D049BB133111EBULL
    return state ^ (state >> 31)


cdef void subsample_rows(uint32_t seed, double subsample, double* hessians, Size n_samples) noexcept nogil:
    """Set each hessian to 0 with probability 1 - subsample, unless no positive hessian would remain."""
    cdef uint64_t stream = <uint64_t> seed << 33
    cdef uint64_t threshold = <uint64_t> (subsample * 4294967296.0)
    cdef Size row
    for row in range(n_samples):
        if hessians[row] > 0 and hash_counter(stream + row + 1) >> 32 < threshold:
            break
    else:
        return
    for row in range(n_samples):
        hessians[row] *= hash_counter(stream + row + 1) >> 32 < threshold


cdef int sample_features(uint32_t seed, Size n_features, Size sample_size, vector[Size]& features) except -1 nogil:
    """Fill `features` with `sample_size` ascending feature indices, by selection sampling."""
    cdef uint64_t stream = (<uint64_t> seed << 33) + (1ULL << 32)
    cdef Size feature, draw
    features.clear()
    for feature in range(n_features):
        draw = <Size> (hash_counter(stream + feature) % <uint64_t> (n_features - feature))
        if draw < sample_size - <Size> features.size():
            features.push_back(feature)
    return 0


cdef int prune_by_gamma(TreeBuilder builder) except -1 nogil:
    """Collapse splits with gain < gamma bottom-up, so a split remains if any split below it remains."""
    cdef const Node* nodes = builder.get_node(0)
    cdef const Node* node
    cdef Size node_id
    for node_id in range(builder.get_node_count() - 1, -1, -1):
        node = &nodes[node_id]
        if (node.feature >= 0 and nodes[node.left].feature < 0 and nodes[node.right].feature < 0
                and node.gain < builder.gamma / node.weight):
            builder.collapse_node(node_id)
    return builder.renumber_in_preorder()


cdef void update_newton_margins(TreeBuilder builder, float learning_rate, const double* hessians,
                                float* margins) noexcept nogil:
    """Add the current tree's predictions, multiplied by `learning_rate`, to the margins of all rows."""
    cdef const Node* nodes = builder.get_node(0)
    cdef const double* values = &builder.values[builder.root_offset]
    cdef const FeatureInfo* feature_infos = builder.splitter.index.feature_infos.data()
    cdef const Index* rows
    cdef Size node_id, i, row, n_samples = builder.splitter.index.n_samples
    cdef Value value
    cdef float step
    cdef bint is_left
    # The rows that the tree was fitted to are already partitioned by leaf.
    for node_id in range(builder.get_node_count()):
        if nodes[node_id].feature >= 0:
            continue
        rows = &builder.splitter.rows[builder.row_starts[node_id]]
        step = <float> values[node_id] * learning_rate
        for i in range(nodes[node_id].row_count):
            margins[rows[i]] += step
    if nodes[0].row_count == n_samples:
        return
    # The other rows traverse the tree.
    for row in range(n_samples):
        if hessians[row] > 0:
            continue
        node_id = 0
        while nodes[node_id].feature >= 0:
            value = read_value(feature_infos[nodes[node_id].feature].column, row)
            is_left = goes_left_at_node(&nodes[node_id], value, builder.subsets.data(), builder.get_subset_width())
            node_id = get_child(&nodes[node_id], is_left)
        margins[row] += <float> values[node_id] * learning_rate

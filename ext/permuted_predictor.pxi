# A forest's predictions for permutation importance. A variant of a row takes one group of features from a
# donor row. It follows the original row's path until a donor's value changes a decision, which is rare.
# Depends on: ensemble_predictor.pyx (PackedNode, encode_rows, get_packed_child).


def add_permuted_predictions(const PackedNode[::1] nodes, const double[:, ::1] values, const int32_t[:, ::1] roots,
                             const Node[::1] encoders, const uint8_t[:, ::1] subsets, const Real[:, :] X,
                             const uint8_t[:, ::1] lane_masks, double[:, :, ::1] totals):
    """Add each tree's prediction for variant `group * LANE_COUNT + lane` of each row to `totals`.

    X: shape (n_samples * LANE_COUNT, n_features). Lane 0 of each batch is a row, and the others its donors.
    lane_masks: shape (group count, encoder count). LANE_COUNT - 1 if the group contains the encoder's feature,
        otherwise 0, so that `variant & mask` is the lane to read.
    totals: shape (n_samples, value width, variant count).
    """
    cdef Size n_samples = totals.shape[0], variant_count = totals.shape[2]
    cdef Size keys_per_row = encoders.shape[0] * LANE_COUNT
    cdef Size block_size = max(1, 3 * BLOCK_BYTES // (8 * (keys_per_row + values.shape[1] * variant_count)))
    cdef Size block_start = 0, row_count, tree_index, row, column, variant
    cdef vector[uint64_t] keys = vector[uint64_t](keys_per_row * block_size)
    cdef vector[uint32_t] scratch_path = vector[uint32_t](<Size> np.max(roots[:, 1]) + 1)
    cdef vector[uint32_t] scratch_variants = vector[uint32_t](variant_count)
    cdef vector[uint32_t] node_index_storage = vector[uint32_t](variant_count)
    cdef vector[vector[Size]] groups_by_encoder = [np.flatnonzero(masks) for masks in np.transpose(lane_masks)]
    cdef uint32_t* node_indices = node_index_storage.data()
    cdef double* variant_totals
    with nogil:
        while block_start < n_samples:
            row_count = min(block_size, n_samples - block_start)
            encode_rows(encoders, subsets, X, block_start * LANE_COUNT, row_count * LANE_COUNT, keys.data())
            for tree_index in range(roots.shape[0]):
                for row in range(row_count):
                    find_divergence_nodes(&nodes[0], roots[tree_index, 0], &keys[row * keys_per_row],
                                          groups_by_encoder, scratch_path.data(), node_indices, variant_count)
                    descend_diverged_variants(&nodes[0], &keys[row * keys_per_row], &lane_masks[0, 0],
                                              encoders.shape[0], scratch_variants.data(), node_indices,
                                              variant_count)
                    for column in range(values.shape[1]):
                        variant_totals = &totals[block_start + row, column, 0]
                        for variant in range(variant_count):
                            variant_totals[variant] += values[node_indices[variant], column]
            block_start += row_count


cdef void find_divergence_nodes(const PackedNode* nodes, uint32_t root, const uint64_t* keys,
                                const vector[vector[Size]]& groups_by_encoder, uint32_t* path,
                                uint32_t* node_indices, Size variant_count) noexcept nogil:
    """Write each variant's first node off the original row's path to `node_indices`, or else that row's leaf."""
    cdef Size variant, i, lane, first_variant, depth = 0
    cdef PackedNode parent
    cdef uint32_t path_node = root, child
    while nodes[path_node].key_offset:
        path[depth] = path_node
        depth += 1
        path_node = get_packed_child(&nodes[path_node], keys)
    for variant in range(variant_count):
        node_indices[variant] = path_node
    while depth:  # bottom-up, so that the divergence nearest the root is written last
        depth -= 1
        parent = nodes[path[depth]]
        for i in range(<Size> groups_by_encoder[parent.key_offset // LANE_COUNT].size()):
            first_variant = groups_by_encoder[parent.key_offset // LANE_COUNT][i] * LANE_COUNT
            for lane in range(LANE_COUNT):
                variant = first_variant + lane
                child = get_packed_child(&parent, keys + lane)
                # Branchless form of: if child != path_node, node_indices[variant] = child.
                node_indices[variant] ^= (node_indices[variant] ^ child) & -<uint32_t> (child != path_node)
        path_node = path[depth]


cdef void descend_diverged_variants(const PackedNode* nodes, const uint64_t* keys, const uint8_t* lane_masks,
                                    Size encoder_count, uint32_t* active_variants, uint32_t* node_indices,
                                    Size variant_count) noexcept nogil:
    """Advance `node_indices` to leaves, one level per pass, so that the memory reads overlap."""
    cdef Size i, variant, lane, remaining_count, active_count = 0
    cdef uint32_t original_leaf = node_indices[0]  # variant 0 is the unpermuted row
    cdef const PackedNode* node
    for variant in range(variant_count):
        active_variants[active_count] = variant
        active_count += node_indices[variant] != original_leaf
    while active_count:
        remaining_count = 0
        for i in range(active_count):
            variant = active_variants[i]
            node = &nodes[node_indices[variant]]
            active_variants[remaining_count] = variant
            remaining_count += node.key_offset != 0
            lane = variant & lane_masks[<size_t> variant // LANE_COUNT * encoder_count + node.key_offset // LANE_COUNT]
            node_indices[variant] = get_packed_child(node, keys + lane)
        active_count = remaining_count

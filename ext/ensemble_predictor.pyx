"""Sums the predictions of many trees for many rows.

The trees are packed so that descending one level needs no branch: siblings are adjacent, and a leaf is its
own left child. Missing values and categories are resolved once per row, by encoding the row as integer keys.
An encoder is a Node that defines one such key: a feature, its rule for missing values, and a category subset.
"""

from libc.stdint cimport UINT64_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from records cimport Node, Real, Size, goes_left_at_node, is_missing

import numpy as np

cdef enum:
    LANE_COUNT = 16         # rows that descend together as one batch, so that their memory reads overlap
    BLOCK_BYTES = 1 << 18   # of keys, which stay in the cache while every tree reads them


cdef struct PackedNode:
    uint64_t threshold      # key <= threshold goes left
    uint32_t key_offset     # encoder index * LANE_COUNT; 0 in a leaf, because the keys of encoder 0 are all 0
    uint32_t left           # the right child is left + 1

cdef PackedNode packed_node_prototype
BATCH_SIZE = LANE_COUNT
PACKED_NODE_DTYPE = np.asarray(<PackedNode[:1]> &packed_node_prototype).dtype


cdef inline uint64_t to_sort_key(double value) noexcept nogil:
    """Return an integer with the same order as `value`, because integer comparisons have lower latency."""
    cdef uint64_t bits
    value = value + 0.0  # converts -0.0 to 0.0
    memcpy(&bits, &value, 8)
    return bits ^ (<uint64_t> (<int64_t> bits >> 63) | 1ULL << 63)


def pack_trees(trees):
    """Return (packed_nodes, values, roots, encoders, subsets).

    `values` has shape (node count, value width). `roots` has shape (tree count, 2): each tree's root index and
    depth. subsets[i] is the category subset of encoders[i], or None.
    """
    cdef Size total_node_count = sum([len(tree) for tree in trees]), value_width = trees[0].value.shape[1]
    cdef Size root_index = 0, tree_index, node_id, column, slot
    cdef PackedNode[::1] packed_nodes = np.empty(total_node_count, PACKED_NODE_DTYPE)
    cdef double[:, ::1] values = np.empty((total_node_count, value_width))
    cdef int32_t[:, ::1] roots = np.empty((len(trees), 2), np.int32)
    cdef vector[int32_t] packed_indices     # by node id in the current tree
    cdef vector[int32_t] numeric_encoders   # by (feature, missing_left, zero_missing); 0 if not yet created
    cdef const Node[::1] nodes
    cdef const double[:, :] tree_values
    cdef int32_t encoder, next_index
    cdef uint64_t threshold
    cdef tuple signature
    cdef const Node* node
    encoders = [trees[0].nodes[:1]]  # encoder 0 is a placeholder
    subsets = [None]
    categorical_encoders = {}
    for tree_index, tree in enumerate(trees):
        nodes = tree.nodes
        tree_values = tree.value
        next_index = root_index + 1
        packed_indices.assign(nodes.shape[0], root_index)
        roots[tree_index, 0] = root_index
        roots[tree_index, 1] = 0
        for node_id in range(nodes.shape[0]):
            node = &nodes[node_id]
            roots[tree_index, 1] = max(roots[tree_index, 1], node.depth)
            for column in range(value_width):
                values[packed_indices[node_id], column] = tree_values[node_id, column]
            if node.feature < 0:
                packed_nodes[packed_indices[node_id]] = PackedNode(0, 0, packed_indices[node_id])
                continue
            if node.subset:
                subset = tree.subsets[node.subset - 1]
                signature = (node.feature, node.missing_left, subset.tobytes())
                encoder = categorical_encoders.setdefault(signature, len(encoders))
            else:
                subset = None
                slot = 4 * <Size> node.feature + 2 * (node.missing_left != 0) + (node.zero_missing != 0)
                numeric_encoders.resize(max(<Size> numeric_encoders.size(), slot + 1))
                if not numeric_encoders[slot]:
                    numeric_encoders[slot] = len(encoders)
                encoder = numeric_encoders[slot]
            if encoder == len(encoders):
                encoders.append(tree.nodes[node_id : node_id + 1])
                subsets.append(subset)
            threshold = 0 if node.subset or node.threshold != node.threshold else to_sort_key(node.threshold)
            packed_nodes[packed_indices[node_id]] = PackedNode(threshold, encoder * LANE_COUNT, next_index)
            packed_indices[node.left] = next_index
            packed_indices[node.right] = next_index + 1
            next_index += 2
        root_index += nodes.shape[0]
    return packed_nodes.base, values.base, roots.base, np.concatenate(encoders, dtype=encoders[0].dtype), subsets


def add_predictions(const PackedNode[::1] nodes, const double[:, ::1] values, const int32_t[:, ::1] roots,
                    const Node[::1] encoders, const uint8_t[:, ::1] subsets, const Real[:, :] X, double scale,
                    double[:, ::1] totals):
    """Add scale * each tree's prediction to `totals`, of shape (n_samples, n_outputs).

    If `values` has fewer than n_outputs columns, consecutive trees cycle through the outputs.
    """
    cdef Size n_samples = X.shape[0], encoder_count = encoders.shape[0], value_width = values.shape[1]
    cdef Size n_outputs = totals.shape[1], trees_per_round = totals.shape[1] // value_width
    cdef Size keys_per_batch = encoder_count * LANE_COUNT
    # Each block rereads all trees, so large trees get blocks with about as many rows as a tree has nodes.
    cdef Size block_bytes = min(max(<Size> BLOCK_BYTES, 8 * encoder_count * nodes.shape[0] // roots.shape[0]),
                                16 * BLOCK_BYTES)
    cdef Size block_size = LANE_COUNT * max(1, min(block_bytes // (8 * keys_per_batch), n_samples // LANE_COUNT + 1))
    cdef Size block_start = 0, row_count, tree_index, batch, row, column
    cdef vector[uint64_t] keys = vector[uint64_t](keys_per_batch * block_size // LANE_COUNT)
    cdef Size[LANE_COUNT] leaves
    with nogil:
        while block_start < n_samples:
            row_count = min(block_size, n_samples - block_start)
            encode_rows(encoders, subsets, X, block_start, row_count, keys.data())
            for tree_index in range(roots.shape[0]):
                column = tree_index % trees_per_round * value_width
                for batch in range((row_count + LANE_COUNT - 1) // LANE_COUNT):
                    row = batch * LANE_COUNT
                    find_batch_leaves(&nodes[0], roots[tree_index, 0], roots[tree_index, 1],
                                      keys.data() + row * encoder_count, leaves)
                    if value_width == 1 and row_count - row >= LANE_COUNT:  # constant bounds unroll the loops
                        add_leaf_values(&totals[block_start + row, column], n_outputs, &values[0, 0], leaves,
                                        scale, 1, LANE_COUNT)
                    else:
                        add_leaf_values(&totals[block_start + row, column], n_outputs, &values[0, 0], leaves,
                                        scale, value_width, min(<Size> LANE_COUNT, row_count - row))
            block_start += row_count


cdef inline void add_leaf_values(double* totals, Size totals_stride, const double* values, const Size* leaves,
                                 double scale, Size value_width, Size row_count) noexcept nogil:
    cdef Size column, lane
    for column in range(value_width):
        for lane in range(row_count):
            totals[lane * totals_stride + column] += scale * values[leaves[lane] * value_width + column]


cdef void encode_rows(const Node[::1] encoders, const uint8_t[:, ::1] subsets, const Real[:, :] X, Size start,
                      Size row_count, uint64_t* keys) noexcept nogil:
    """Fill `keys`, of shape (batch count, encoder count, LANE_COUNT). Key 0 goes left at any threshold."""
    cdef Size row, k
    cdef const Node* encoder
    cdef uint64_t* row_keys
    cdef Real value
    for row in range(row_count):
        row_keys = keys + row // LANE_COUNT * LANE_COUNT * encoders.shape[0] + row % LANE_COUNT
        for k in range(1, encoders.shape[0]):
            encoder = &encoders[k]
            value = X[start + row, encoder.feature]
            if encoder.subset:
                row_keys[k * LANE_COUNT] = not goes_left_at_node(encoder, value, &subsets[0, 0], subsets.shape[1])
            elif is_missing(encoder, value):
                row_keys[k * LANE_COUNT] = 0 if encoder.missing_left else UINT64_MAX
            else:
                row_keys[k * LANE_COUNT] = to_sort_key(value)


cdef inline uint32_t get_packed_child(const PackedNode* node, const uint64_t* row_keys) noexcept nogil:
    return node.left + (node.threshold < row_keys[node.key_offset])


cdef inline void find_batch_leaves(const PackedNode* nodes, int32_t root, int32_t depth, const uint64_t* keys,
                                   Size* node_indices) noexcept nogil:
    """Write the leaves of LANE_COUNT rows to `node_indices`."""
    cdef Size lane, level, has_internal_node
    for lane in range(LANE_COUNT):
        node_indices[lane] = root
    for level in range(depth):
        for lane in range(LANE_COUNT):
            node_indices[lane] = get_packed_child(&nodes[node_indices[lane]], keys + lane)
        if level >= 8 and level % 2:  # in a deep tree, all rows may reach their leaves early
            has_internal_node = 0
            for lane in range(LANE_COUNT):
                has_internal_node |= nodes[node_indices[lane]].key_offset
            if not has_internal_node:
                break


include "permuted_predictor.pxi"

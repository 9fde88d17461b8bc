"""Traversal of a single tree."""

from libc.float cimport FLT_MAX
from libc.math cimport fabsf
from libc.stdint cimport int32_t, uint8_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from records cimport Node, Real, Size, get_child, goes_left_at_node

import numpy as np

cdef enum:
    BATCH_SIZE = 8  # rows that descend together, so that their memory reads overlap


def find_leaves(const Node[::1] nodes, const uint8_t[:, ::1] subsets, const Real[:, :] X, bint rounds_to_float32):
    """Return the node id of each row's leaf, with shape (n_samples,)."""
    leaves = np.zeros(X.shape[0], np.int32)
    cdef int32_t[::1] node_ids = leaves
    cdef const Node* node
    cdef Size row, batch_start = 0, n_samples = X.shape[0]
    cdef Real value
    cdef bint has_descended
    with nogil:
        while batch_start < n_samples:
            has_descended = False
            for row in range(batch_start, min(batch_start + BATCH_SIZE, n_samples)):
                node = &nodes[node_ids[row]]
                if node.feature >= 0:
                    value = <float> X[row, node.feature] if rounds_to_float32 else X[row, node.feature]
                    node_ids[row] = get_child(node, goes_left_at_node(node, value, &subsets[0, 0], subsets.shape[1]))
                    has_descended = True
            if not has_descended:
                batch_start += BATCH_SIZE
    return leaves


def overflows_float32(const Real[::1] values):
    """Return whether any of `values` is infinite when rounded to float32."""
    cdef Size i
    cdef int has_overflow = 0
    with nogil:
        for i in range(values.shape[0]):
            has_overflow |= fabsf(<float> values[i]) > FLT_MAX
    return has_overflow != 0


def traverse_preorder(const Node[::1] nodes):
    """Return the ids and the depths of the nodes reachable from node 0, in preorder, with shape (2, count).

    `nodes` may come from an untrusted file, so child ids are validated.
    """
    cdef vector[pair[int32_t, int32_t]] stack  # (node id, depth)
    cdef int32_t[:, ::1] result = np.empty((2, nodes.shape[0]), np.int32)
    cdef uint8_t[::1] is_visited = np.zeros(nodes.shape[0], np.uint8)
    cdef int32_t node_id, depth, visited_count = 0
    stack.push_back(pair[int32_t, int32_t](0, 0))
    while not stack.empty():
        node_id = stack.back().first
        depth = stack.back().second
        stack.pop_back()
        if not 0 <= node_id < nodes.shape[0] or is_visited[node_id]:
            raise ValueError("its nodes do not form a tree")
        is_visited[node_id] = True
        result[0, visited_count] = node_id
        result[1, visited_count] = depth
        visited_count += 1
        if nodes[node_id].feature >= 0:
            stack.push_back(pair[int32_t, int32_t](nodes[node_id].right, depth + 1))
            stack.push_back(pair[int32_t, int32_t](nodes[node_id].left, depth + 1))
    return result.base[:, :visited_count]

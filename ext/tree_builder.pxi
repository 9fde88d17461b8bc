# Builds a tree, depth first or best first.
# Depends on: feature_index, criterion (SplitSearch), categorical (CategorySet), split_reducer, splitter.

cpdef enum StopReason:
    SPLIT                   # an internal node
    PURE
    MAX_DEPTH
    MIN_SAMPLES_SPLIT
    MIN_SAMPLES_LEAF
    MIN_WEIGHT_LEAF
    NO_VALID_SPLIT
    MAX_LEAF_NODES
    PRUNED
    MIN_GAIN

cdef enum:
    NO_PARENT = -1

NO_SUBSETS = np.frombuffer(bytes(1), UINT8_DTYPE).reshape(1, 1)
cdef Node ZERO_NODE  # zero-initialized


cdef struct FrontierNode:   # a node that may still be split
    NodeRange rows
    Size depth
    Size parent_id
    bint is_right_child
    Size node_id            # relative to the root of its tree
    SplitRecord best
    double gain


@cython.final
cdef class TreeBuilder:
    """Builds any number of trees on one FeatureIndex, one at a time.

    n_classes is 0 for regression, and max_leaf_nodes is 0 for no limit. With one output, `targets` has shape
    (n_samples,) and holds values or class indices. With several, it is a flattened matrix of shape
    (n_samples, n_outputs), or a one-hot matrix of shape (n_samples, n_classes) for the classes of all outputs.
    """

    cdef Splitter splitter
    cdef Size max_depth, min_samples_split, max_leaf_nodes
    cdef double min_weight_fraction_leaf, gamma
    cdef bint is_depthwise
    cdef Size value_width
    # All trees since the last `export_trees`, concatenated.
    cdef vector[Node] nodes
    cdef vector[double] values      # (node count, value_width)
    cdef vector[uint8_t] subsets    # (categorical split count, get_subset_width())
    # The current tree.
    cdef Size root_offset           # in `nodes`
    cdef vector[Size] row_starts    # by node: the start of its range in splitter.rows
    cdef vector[FrontierNode] frontier

    def __cinit__(self, FeatureIndex index, Size n_classes, Size n_outputs, Criterion criterion, Size max_features,
                  Size max_depth, Size min_samples_split, Size min_samples_leaf, double min_weight_fraction_leaf,
                  Size max_leaf_nodes):
        cdef Size capacity = min(2 * index.n_samples, <Size> 2 << min(max_depth, 15))
        self.splitter = Splitter(index, n_classes, n_outputs, criterion, max_features, min_samples_leaf)
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.max_leaf_nodes = max_leaf_nodes
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.value_width = n_classes or n_outputs
        self.nodes.reserve(capacity)
        self.row_starts.reserve(capacity)
        self.values.reserve(capacity * self.value_width)

    def set_newton_params(self, double reg_lambda, double gamma, double min_child_weight, bint is_depthwise):
        """With `is_depthwise` and a leaf limit, nodes are split level by level and not by gain."""
        self.splitter.search.reg_lambda = reg_lambda
        self.splitter.search.min_weight_leaf = max(<double> <float> min_child_weight, 1e-300)
        self.gamma = <float> gamma
        self.is_depthwise = is_depthwise

    def attach_reducer(self, SplitReducer reducer, Size thread_index):
        """Make this builder one thread of a feature-parallel Newton boosting fit."""
        if not 0 <= thread_index < reducer.thread_count:
            raise ValueError(f"thread_index must be in [0, {reducer.thread_count}), got {thread_index}.")
        if self.splitter.index.categorical_features:  # the reducer does not exchange a CategorySet
            raise ValueError("A SplitReducer does not support categorical_features.")
        self.splitter.reducer = reducer
        self.splitter.thread_index = thread_index

    def build_tree(self, const double[::1] targets, const double[::1] weights, uint32_t seed):
        """Return one tree's (nodes, values, subsets), with the nodes in preorder."""
        with nogil:
            self.append_tree(&targets[0], &weights[0], seed)
        return self.export_trees()

    def trace_sampled_features(self, const double[::1] targets, const double[::1] weights, uint32_t seed):
        """Build a tree, and list for each node in creation order -1 and then its non-constant drawn features."""
        cdef vector[Size] feature_log
        self.splitter.sampled_feature_log = &feature_log
        try:
            self.build_tree(targets, weights, seed)
        finally:
            self.splitter.sampled_feature_log = NULL
        return feature_log

    def find_split_candidates(self, const double[::1] targets, const double[::1] weights):
        """Scan a node that holds the rows of non-zero weight, and return (by_feature, category_ranks).

        by_feature[f] is an array of CANDIDATE_DTYPE with every valid split on feature f. For a categorical
        feature the thresholds apply to category_ranks[f][code], which is infinite for an absent code.
        """
        cdef NodeRange root
        cdef vector[Candidate] candidates
        cdef vector[double] value = vector[double](self.value_width)
        cdef Size feature
        cdef bint is_splittable
        by_feature = []
        category_ranks = {}
        self.splitter.search.candidates = &candidates
        try:
            with nogil:
                self.splitter.begin_tree(&targets[0], &weights[0], &root)
                self.splitter.compute_node_statistics(&root, value.data())
                self.set_min_weight_leaf()
                self.splitter.begin_search(&root)
            for feature in range(self.splitter.index.n_features):
                with nogil:
                    candidates.clear()
                    is_splittable = self.splitter.scan_feature(&root, feature)
                by_feature.append(copy_to_array(candidates.data(), candidates.size(), CANDIDATE_DTYPE))
                if is_splittable and self.splitter.index.feature_infos[feature].is_categorical:
                    category_ranks[feature] = np.array(self.splitter.category_orderer.rank_by_code)
        finally:
            self.splitter.search.candidates = NULL
        self.splitter.release_histogram(&root)
        return by_feature, category_ranks

    cdef tuple export_trees(self):
        """Return read-only copies of (nodes, values, subsets), and clear them."""
        nodes = copy_to_array(self.nodes.data(), self.nodes.size(), NODE_DTYPE)
        values = copy_to_array(self.values.data(), self.values.size(), FLOAT64_DTYPE).reshape(-1, self.value_width)
        subsets = NO_SUBSETS
        if not self.subsets.empty():
            subsets = copy_to_array(self.subsets.data(), self.subsets.size(), UINT8_DTYPE)
            subsets = subsets.reshape(-1, self.get_subset_width())
        self.nodes.clear()
        self.values.clear()
        self.subsets.clear()
        return nodes, values, subsets

    cdef inline Size get_subset_width(self) noexcept nogil:
        return self.splitter.index.category_code_count + 1

    cdef inline Size get_node_count(self) noexcept nogil:
        """Return the size of the current tree."""
        return self.row_starts.size()

    cdef inline Node* get_node(self, Size node_id) noexcept nogil:
        """Return a node of the current tree. The pointer is valid until a node is added."""
        return &self.nodes[self.root_offset + node_id]

    cdef int append_tree(self, const double* targets, const double* weights, uint32_t seed) except -1 nogil:
        """Build a tree at the end of `nodes`. It becomes the current tree."""
        cdef FrontierNode root
        root.depth = 0
        root.parent_id = NO_PARENT
        self.root_offset = self.nodes.size()
        self.row_starts.clear()
        self.frontier.clear()
        self.splitter.begin_tree(targets, weights, &root.rows)
        self.splitter.feature_sampler.begin_tree(seed)
        if not self.max_leaf_nodes:
            return self.build_depth_first(root)
        self.build_best_first(root)
        return self.renumber_in_preorder()

    cdef inline void set_min_weight_leaf(self) noexcept nogil:
        """The root must be the splitter's current node."""
        if self.splitter.search.criterion != NEWTON:
            self.splitter.search.min_weight_leaf = self.min_weight_fraction_leaf * self.splitter.node_sums[0]

    cdef int build_depth_first(self, FrontierNode root) except -1 nogil:
        cdef FrontierNode current
        cdef FrontierNode[2] children
        self.frontier.push_back(root)
        while not self.frontier.empty():
            current = self.frontier.back()
            self.frontier.pop_back()
            if self.add_node(&current):
                self.split_node(&current, children)
                self.frontier.push_back(children[1])
                self.frontier.push_back(children[0])
        return 0

    cdef int build_best_first(self, FrontierNode root) except -1 nogil:
        """Always split the leaf with the highest weighted gain. The earliest created leaf wins a tie."""
        cdef priority_queue[pair[double, Size]] queue  # (priority, -index in `frontier`)
        cdef FrontierNode current
        cdef FrontierNode[2] new_nodes
        cdef Size i, new_node_count = 1, leaf_count = 1
        cdef double priority
        new_nodes[0] = root
        while True:
            for i in range(new_node_count):
                new_nodes[i].rows.constant_feature_count = 0  # the sampler can track constants only depth first
                if self.add_node(&new_nodes[i]):
                    priority = 0 if self.is_depthwise else new_nodes[i].gain * self.nodes.back().weight
                    queue.push(pair[double, Size](priority, -<Size> self.frontier.size()))
                    self.frontier.push_back(new_nodes[i])
            if queue.empty():
                return 0
            current = self.frontier[-queue.top().second]
            queue.pop()
            if leaf_count < self.max_leaf_nodes:
                self.split_node(&current, new_nodes)
                new_node_count = 2
                leaf_count += 1
            else:
                self.get_node(current.node_id).stop_reason = MAX_LEAF_NODES
                self.splitter.release_histogram(&current.rows)
                new_node_count = 0

    cdef int add_node(self, FrontierNode* current) except -1 nogil:
        """Append `current` to the tree as a leaf, and search for its best split. Return 1 if it has one."""
        cdef SplitSearch* search = &self.splitter.search
        cdef Node* node
        cdef Size _
        current.node_id = self.get_node_count()
        self.row_starts.push_back(current.rows.start)
        if self.splitter.sampled_feature_log:
            self.splitter.sampled_feature_log.push_back(-1)
        self.nodes.push_back(ZERO_NODE)
        for _ in range(self.value_width):
            self.values.push_back(0)
        self.splitter.compute_node_statistics(&current.rows, &self.values[self.values.size() - self.value_width])
        node = &self.nodes.back()
        node.feature = node.left = node.right = -1
        node.depth = current.depth
        node.creation_order = current.node_id
        node.row_count = search.row_count
        node.weight = search.node_sums[0]
        node.impurity = search.impurity
        if current.parent_id == NO_PARENT:
            self.set_min_weight_leaf()
        elif current.is_right_child:
            self.get_node(current.parent_id).right = current.node_id
        else:
            self.get_node(current.parent_id).left = current.node_id

        node.stop_reason = self.check_stopping_criteria(node)
        if node.stop_reason == SPLIT:
            self.splitter.find_best_split(&current.rows)
            if not has_best_split(search):
                node.stop_reason = NO_VALID_SPLIT
            elif search.is_quantized and search.best_split.score < self.gamma:  # "exact" prunes afterwards
                node.stop_reason = MIN_GAIN
            else:
                current.best = SplitRecord(search.best_split, self.splitter.best_left_categories)
                current.gain = compute_gain(search, search.best_split.score)
                return 1
        return self.splitter.release_histogram(&current.rows)

    cdef inline StopReason check_stopping_criteria(self, const Node* node) noexcept nogil:
        if node.impurity <= EPSILON and self.splitter.search.criterion != NEWTON:
            return PURE
        if node.depth >= self.max_depth:
            return MAX_DEPTH
        if node.row_count < self.min_samples_split:
            return MIN_SAMPLES_SPLIT
        if node.row_count < 2 * self.splitter.search.min_samples_leaf:
            return MIN_SAMPLES_LEAF
        if node.weight < 2 * self.splitter.search.min_weight_leaf:
            return MIN_WEIGHT_LEAF
        return SPLIT

    cdef int split_node(self, const FrontierNode* parent, FrontierNode* children) except -1 nogil:
        """Write the best split to the parent's node, and initialize children[0] (left) and children[1]."""
        cdef Node* node = self.get_node(parent.node_id)
        cdef const Split* split = &parent.best.split
        cdef Size side, code
        node.feature = split.feature
        node.threshold = split.threshold
        node.missing_left = split.missing_left
        node.gain = parent.gain
        if self.splitter.is_subset_split(split):
            for code in range(self.get_subset_width()):
                self.subsets.push_back(contains_category(&parent.best.left_categories, code))
            node.threshold = NAN
            node.subset = self.subsets.size() // self.get_subset_width()
        for side in range(2):
            children[side].depth = parent.depth + 1
            children[side].parent_id = parent.node_id
            children[side].is_right_child = side
        return self.splitter.partition_node(parent.rows, &parent.best, parent.depth + 1 >= self.max_depth,
                                            &children[0].rows, &children[1].rows)

    cdef void collapse_node(self, Size node_id) noexcept nogil:
        """Turn a node of the current tree into a leaf. `renumber_in_preorder` then removes its descendants."""
        cdef Node* node = self.get_node(node_id)
        node.feature = node.left = node.right = -1
        node.threshold = node.gain = 0
        node.subset = 0
        node.stop_reason = PRUNED

    cdef int renumber_in_preorder(self) except -1 nogil:
        """Renumber the current tree so that each subtree is a contiguous range, and drop unreachable nodes."""
        cdef Size i, left, right, node_count = self.get_node_count(), width = self.value_width
        cdef Node* nodes = self.get_node(0)
        cdef double* values = &self.values[self.root_offset * width]
        cdef vector[Node] old_nodes
        cdef vector[double] old_values
        cdef vector[Size] subtree_sizes, new_ids, old_row_starts = self.row_starts
        old_nodes.assign(nodes, nodes + node_count)
        old_values.assign(values, values + node_count * width)
        subtree_sizes.resize(node_count, 1)
        new_ids.resize(node_count, -1)
        new_ids[0] = 0
        for i in range(node_count - 1, -1, -1):
            if nodes[i].feature >= 0:
                subtree_sizes[i] += subtree_sizes[nodes[i].left] + subtree_sizes[nodes[i].right]
        for i in range(node_count):
            if new_ids[i] < 0:
                continue
            if old_nodes[i].feature >= 0:
                left = old_nodes[i].left
                right = old_nodes[i].right
                new_ids[left] = new_ids[i] + 1
                new_ids[right] = new_ids[i] + 1 + subtree_sizes[left]
                old_nodes[i].left = new_ids[left]
                old_nodes[i].right = new_ids[right]
            nodes[new_ids[i]] = old_nodes[i]
            self.row_starts[new_ids[i]] = old_row_starts[i]
            memcpy(values + new_ids[i] * width, &old_values[i * width], width * sizeof(double))
        self.nodes.resize(self.root_offset + subtree_sizes[0])
        self.values.resize(self.nodes.size() * width)
        self.row_starts.resize(subtree_sizes[0])
        return 0

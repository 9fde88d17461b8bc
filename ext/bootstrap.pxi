# Bootstrap samples and bagged trees. The draws equal those of NumPy's RandomState, but need no GIL.
# Depends on: tree_builder.

cdef uint32_t MAX_TREE_SEED = 0x7FFFFFFEU


cdef inline uint32_t draw_integer(mt19937& generator, uint32_t maximum) noexcept nogil:
    """Draw from [0, maximum] by rejection sampling."""
    cdef uint32_t mask = maximum, value
    cdef int shift
    for shift in range(5):
        mask |= mask >> (1 << shift)
    while True:
        value = generator() & mask
        if value <= maximum:
            return value


cdef void fill_bag(mt19937& generator, const double* cumulative_probabilities, Size n_samples,
                   Index* bag) noexcept nogil:
    """Reproduce `RandomState.choice`, or `RandomState.randint` if `cumulative_probabilities` is NULL."""
    cdef uint32_t mask = 0
    cdef Size i = 0
    cdef double high_bits, uniform
    if cumulative_probabilities:
        for i in range(n_samples):
            high_bits = generator() >> 5  # 27 + 26 random bits, divided by 2**53
            uniform = (high_bits * 67108864.0 + (generator() >> 6)) / 9007199254740992.0
            bag[i] = (upper_bound(cumulative_probabilities, cumulative_probabilities + n_samples, uniform)
                      - cumulative_probabilities)
        return
    while mask < n_samples - 1:
        mask = 2 * mask + 1
    while i < n_samples:  # an out-of-range draw is overwritten by the next
        bag[i] = generator() & mask
        i += bag[i] < n_samples


def draw_bag(uint32_t seed, Size n_samples, const double[::1] cumulative_probabilities):
    """Return the row indices of one bootstrap sample in draw order, with shape (n_samples,)."""
    cdef Index[::1] bag = np.empty(n_samples, np.uint32)
    cdef mt19937 generator = mt19937(seed)
    cdef const double* cumulative = NULL
    if cumulative_probabilities is not None:
        cumulative = &cumulative_probabilities[0]
    fill_bag(generator, cumulative, n_samples, &bag[0])
    return bag.base.view(np.int32)


def draw_tree_seed(uint32_t seed):
    """Return `RandomState(seed).randint(2**31 - 1)`, which seeds a scikit-learn tree's feature sampler."""
    cdef mt19937 generator = mt19937(seed)
    return draw_integer(generator, MAX_TREE_SEED)


def build_bagged_trees(TreeBuilder builder, const double[::1] targets, const double[::1] cumulative_probabilities,
                       const uint32_t[::1] seeds):
    """Build one tree per seed, with each row weighted by its count in the bag.

    Return (nodes, values, subsets, tree_ends), where tree_ends[i] is the end of tree i in `nodes`.
    """
    cdef Size tree_index, i, n_samples = builder.splitter.index.n_samples
    cdef const double* cumulative = NULL
    cdef vector[Index] bag = vector[Index](n_samples)
    cdef vector[double] draw_counts
    cdef vector[Size] tree_ends
    cdef mt19937 bag_generator, seed_generator
    if cumulative_probabilities is not None:
        cumulative = &cumulative_probabilities[0]
    with nogil:
        for tree_index in range(seeds.shape[0]):
            bag_generator.seed(seeds[tree_index])
            seed_generator = bag_generator
            fill_bag(bag_generator, cumulative, n_samples, bag.data())
            draw_counts.assign(n_samples, 0)
            for i in range(n_samples):
                draw_counts[bag[i]] += 1
            builder.append_tree(&targets[0], draw_counts.data(), draw_integer(seed_generator, MAX_TREE_SEED))
            tree_ends.push_back(builder.nodes.size())
    return (*builder.export_trees(), tree_ends)

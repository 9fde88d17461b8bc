# The order in which a node scans features. It reproduces scikit-learn's random draws, because that order
# selects the `max_features` subset and breaks ties between features.
# Depends on: no other include.


@cython.final
cdef class FeatureSampler:
    """A Fisher-Yates shuffle that persists across nodes, with the constant features at the front.

    Within a node, `features` consists of, in order:
        known constants, inherited from the ancestors, of which the first `drawn_constant_count` were drawn
        constants found in this node
        features not yet drawn, up to `undrawn_end`
        features that were drawn and are not constant
    """

    cdef vector[Size] features, constant_features
    cdef uint32_t random_state
    cdef Size max_features
    cdef Size known_constant_count, drawn_constant_count, found_constant_count
    cdef Size undrawn_end, draw_count, drawn_position

    def __cinit__(self, Size n_features, Size max_features):
        self.features.resize(n_features)
        self.constant_features.resize(n_features)
        self.max_features = max_features

    cdef void begin_tree(self, uint32_t seed) noexcept nogil:
        cdef Size feature
        self.random_state = seed if seed else 1
        for feature in range(<Size> self.features.size()):
            self.features[feature] = feature

    cdef inline void begin_node(self, Size known_constant_count) noexcept nogil:
        self.known_constant_count = known_constant_count
        self.undrawn_end = self.features.size()
        self.drawn_constant_count = self.found_constant_count = self.draw_count = 0

    cdef inline Size draw_feature(self) noexcept nogil:
        """Return the next feature to scan, or -1. Call `record_scan` before the next draw."""
        cdef uint32_t choice_count
        while self.undrawn_end > self.known_constant_count + self.found_constant_count and (
            self.draw_count < self.max_features
            or self.draw_count <= self.drawn_constant_count + self.found_constant_count
        ):
            self.draw_count += 1
            self.random_state ^= self.random_state << 13  # xorshift32
            self.random_state ^= self.random_state >> 17
            self.random_state ^= self.random_state << 5
            choice_count = <uint32_t> (self.undrawn_end - self.found_constant_count - self.drawn_constant_count)
            self.drawn_position = self.drawn_constant_count + (self.random_state & 0x7FFFFFFFU) % choice_count
            if self.drawn_position >= self.known_constant_count:
                self.drawn_position += self.found_constant_count
                return self.features[self.drawn_position]
            self.swap_drawn_feature(self.drawn_constant_count)
            self.drawn_constant_count += 1
        return -1

    cdef inline void record_scan(self, bint is_splittable) noexcept nogil:
        if is_splittable:
            self.undrawn_end -= 1
            self.swap_drawn_feature(self.undrawn_end)
        else:
            self.swap_drawn_feature(self.known_constant_count + self.found_constant_count)
            self.found_constant_count += 1

    cdef inline Size end_node(self) noexcept nogil:
        """Return the `known_constant_count` of the node's children."""
        cdef Size i, constant_count = self.known_constant_count + self.found_constant_count
        for i in range(self.known_constant_count):
            self.features[i] = self.constant_features[i]
        for i in range(self.known_constant_count, constant_count):
            self.constant_features[i] = self.features[i]
        return constant_count

    cdef inline void swap_drawn_feature(self, Size position) noexcept nogil:
        cdef Size drawn = self.drawn_position
        self.features[drawn], self.features[position] = self.features[position], self.features[drawn]

"""The `path` lesson: one row's prediction by a tree, a forest and a boosted model."""

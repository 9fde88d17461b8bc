"""The steps in which one tree grows, node by node."""

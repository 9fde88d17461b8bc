"""Marks, steps and timelines: what lessons produce and the player shows."""

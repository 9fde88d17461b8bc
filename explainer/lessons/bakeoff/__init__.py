"""The `bakeoff` lesson."""

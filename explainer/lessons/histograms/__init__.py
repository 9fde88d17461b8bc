"""The `histograms` lesson."""

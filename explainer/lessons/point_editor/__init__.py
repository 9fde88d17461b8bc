"""The editor in which a visitor draws a dataset."""

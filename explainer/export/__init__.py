"""Exporters that write a timeline to a file."""

"""The Panel application."""

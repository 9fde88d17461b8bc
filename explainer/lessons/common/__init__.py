"""Steps and base classes that two or more lessons share."""

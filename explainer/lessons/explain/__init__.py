"""The lesson for a model that the user fitted. It reuses the steps of other lessons."""

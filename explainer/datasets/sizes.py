"""Limits on targets and uploads. Limits on the size of a table are in `explainer.io.limits`."""

MAX_CLASS_COUNT = 100
MAX_UPLOAD_BYTES = 100 * 2**20

import os

from hypothesis import settings

# Tests run in several processes, and OpenMP's waiting threads would spin against each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

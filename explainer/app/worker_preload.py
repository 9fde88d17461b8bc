"""Imports that a worker process completes before its first task, so that they do not count as task time."""

import gc
from importlib import import_module

from threadpoolctl import threadpool_limits

from explainer.app.memory import limit_malloc_arenas

limit_malloc_arenas()
for module_name in ("explainer.app.tasks", "sklearn.datasets", "sklearn.ensemble", "xgboost"):
    import_module(module_name)

# After one large product, idle BLAS threads spin on every core. The lessons' products are all small.
threadpool_limits(1, "blas")
# Frozen objects are not traversed, so their memory pages stay shared between forked workers.
gc.freeze()

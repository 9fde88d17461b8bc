"""The compiled kernel. Its sources are in ext/."""

from importlib.util import find_spec

if find_spec(f"{__name__}.tree_training") is None:
    raise ImportError(
        f"treereel's compiled kernel is not in {__path__[0]}. If that is a clone, run `pip install -e .` "
        "in it, or start Python from another directory to use the installed copy."
    )

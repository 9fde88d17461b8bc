"""Compiles ext/*.pyx into explainer._kernel, and installs data/ as explainer.data."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_namespace_packages, setup

sources = sorted(Path("ext").glob("*.pyx"))
if not sources:
    raise SystemExit("No kernel sources in ext/: this copy of treereel is incomplete.")

if sys.platform == "win32":
    compiler_flags = ["/O2"]
else:
    # Fused multiply-add would round scores differently from one processor to the next.
    compiler_flags = ["-O3", "-g0", "-std=c++17", "-ffp-contract=off", "-fno-wrapv"]
is_sanitized = bool(os.environ.get("TREEREEL_SANITIZE"))  # see tests/sanitize.sh
sanitizer_flags = []
if is_sanitized:
    sanitizer_flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1", "-g1"]
extensions = [
    Extension(
        f"explainer._kernel.{path.stem}",
        [path.as_posix()],
        language="c++",
        extra_compile_args=compiler_flags + sanitizer_flags,
        extra_link_args=sanitizer_flags,
    )
    for path in sources
]
directives = {"boundscheck": is_sanitized, "wraparound": False, "initializedcheck": False, "cdivision": True}

setup(
    packages=[*find_namespace_packages(include=["explainer*"], exclude=["*__pycache__"]), "explainer.data"],
    package_dir={"explainer": "explainer", "explainer.data": "data"},
    ext_modules=cythonize(
        extensions, build_dir="build", include_path=["ext"], compiler_directives=directives
    ),
)

#!/usr/bin/env bash
# Builds the kernel in a scratch copy with bounds checks, AddressSanitizer and UndefinedBehaviorSanitizer,
# and runs the tests that exercise it. Needs GCC.
set -euo pipefail
cd "$(dirname "$0")/.."
uv sync -q --inexact --group test
python=$(uv run --no-sync python -c 'import sys; print(sys.executable)')
scratch_directory=$(mktemp -d)
trap 'rm -rf "$scratch_directory"' EXIT
git ls-files -z | xargs -0 cp --parents -t "$scratch_directory"
cd "$scratch_directory"
TREEREEL_SANITIZE=1 uv pip install -q --python "$python" --no-deps --no-cache --target built .
rm -r explainer
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" ASAN_OPTIONS=detect_leaks=0 \
  PYTHONPATH=built "$python" -m pytest -q --capture=sys tests/kernel tests/trees tests/training tests/models tests/adapters \
  --deselect tests/models/test_cross_validation.py -k "not within_a_percent"

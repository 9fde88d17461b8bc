#!/usr/bin/env bash
# Installs from a wheel built out of the sdist, or with "git" from this repository's URL, into a fresh
# environment outside the checkout. Then runs `treereel export` and `treereel serve` there.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"
uv venv -q env
if [ "${1:-}" = git ]; then
  uv pip install -q --python env "git+file://$repository"
else
  mkdir source # a copy, so that a build in the checkout can run at the same time
  (cd "$repository" && git ls-files -z | xargs -0 cp --parents -t "$scratch/source")
  uv build -q --out-dir dist source # the sdist, and then the wheel from it
  uv pip install -q --python env dist/*.whl
fi
XDG_CACHE_HOME=$scratch/cache env/bin/treereel export xgboost -o lesson.html
grep -q "<title>" lesson.html
port=$(env/bin/python -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
env/bin/treereel serve --port "$port" &
env/bin/python - "http://localhost:$port/serve?lesson=boosting" <<'PYTHON'
import sys, time
from bokeh.client import pull_session
import explainer.app.main  # defines the models in the page

for attempt in range(60):
    time.sleep(1)
    try:
        session = pull_session(url=sys.argv[1].partition("?")[0], arguments={"lesson": "boosting"})
    except OSError:
        continue
    if any(b"Round 40" in getattr(model, "serialized_timeline", b"") for model in session.document.models):
        sys.exit()
sys.exit("The installed app did not serve its lesson.")
PYTHON
echo "The installed copy exports and serves."

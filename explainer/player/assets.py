"""The player's JavaScript bundles, and the plot template, fonts and CSS that they need."""

import json
from base64 import b64encode
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from platformdirs import user_cache_path

lazy from explainer.player.bokeh_template import build_plot_template

_PACKAGE_FILES = files("explainer")
_FONT_PATHS_BY_WEIGHT = {"400": "player/font/inter-regular.woff2", "600": "player/font/inter-semibold.woff2"}
_TEMPLATE_SOURCE_PATHS = ("player/bokeh_template.py", "animation/marks.py")


def _read_text(path: str) -> str:
    return _PACKAGE_FILES.joinpath(path).read_text("utf-8")


def read_bundle(name: str) -> str:
    """Return a bundle that `npm run build` wrote: "page", "component" or "slide"."""
    return _read_text(f"player/static/{name}.bundle.js")


def read_font_license() -> str:
    return _read_text("player/font/OFL.txt")


@cache
def build_script(bundle_name: str) -> str:
    """Return a bundle as a self-contained ES module, with the `ASSETS` constant of js/types.d.ts."""
    fonts = {
        weight: b64encode(_PACKAGE_FILES.joinpath(path).read_bytes()).decode()
        for weight, path in _FONT_PATHS_BY_WEIGHT.items()
    }
    assets = {"plotTemplate": load_plot_template(), "fonts": fonts, "css": _read_text("player/player.css")}
    return f"const ASSETS = {json.dumps(assets)};\n{read_bundle(bundle_name)}"


def load_plot_template() -> Any:
    """Use a disk cache, because importing HoloViews takes longer than the rest of an export."""
    inputs = [*map(_read_text, _TEMPLATE_SOURCE_PATHS), version("bokeh"), version("holoviews")]
    key = sha256(repr(inputs).encode()).hexdigest()[:24]
    path = user_cache_path("treereel") / f"plot-template-{key}.cache"
    with suppress(OSError):
        checksum, _, content = path.read_bytes().partition(b"\n")
        if checksum == _compute_checksum(key, content):
            return json.loads(content)
    template = build_plot_template()
    content = json.dumps(template).encode()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as directory:
            temporary_path = Path(directory, path.name)
            temporary_path.write_bytes(_compute_checksum(key, content) + b"\n" + content)
            temporary_path.replace(path)
    return template


def _compute_checksum(key: str, content: bytes) -> bytes:
    """Return the first line of a cache file. Damaged content can be valid JSON, so parsing is no check."""
    return sha256(key.encode() + content).hexdigest().encode()

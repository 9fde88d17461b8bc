"""A timeline as one self-contained HTML file."""

import gzip
import html
import json
from base64 import a85encode
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from string import Template

from explainer.export.job import ExportJob
from explainer.player.assets import build_script, read_font_license
from explainer.player.serialization import serialize_timeline


def _encode_payload(content: bytes) -> str:
    """Return gzip data in Ascii85, which is 6% shorter than base64. page.html decodes it.

    The "z" abbreviation is expanded to simplify the decoder, and "<" is replaced so that no tag can form.
    """
    encoded = a85encode(gzip.compress(content, 6, mtime=0)).decode()
    return encoded.replace("z", "!!!!!").replace("<", "~")


@cache
def _build_common_substitutions() -> dict[str, str]:
    bokeh_script = distribution("bokeh").locate_file("bokeh/server/static/js/bokeh.min.js").read_text("utf-8")
    bokeh_license = bokeh_script[bokeh_script.index("/*!") : bokeh_script.index("*/") + len("*/")]
    return {
        "licenses": (
            f"This page contains BokehJS:\n{bokeh_license}\n\n"
            f"and a subset of the Inter typeface:\n{read_font_license()}"
        ),
        "bokeh": _encode_payload(bokeh_script.encode()),
        "player": _encode_payload(build_script("page").encode()),
    }


def render_page(serialized_timeline: bytes, title: str, **player_options: str | bool) -> str:
    """For `player_options`, see `PlayerOptions` in player/js/player.js."""
    template = Template(files("explainer.export").joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        _build_common_substitutions(),
        title=html.escape(title),
        timeline=_encode_payload(serialized_timeline),
        options=json.dumps(player_options),
    )


def write_html(job: ExportJob, path: Path) -> None:
    options = job.render_options
    page = render_page(
        serialize_timeline(job.timeline), job.title, theme=options.theme, captions=options.captions
    )
    path.write_text(page, "utf-8")

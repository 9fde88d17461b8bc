"""The markup that embeds an exported lesson in a slide deck."""

import html
import re
from pathlib import Path
from urllib.parse import quote

from explainer.errors import InputError
from explainer.player.assets import read_bundle

SUFFIXES_BY_KIND = frozendict(reveal=".html", quarto=".html", marp=".html", iframe=".html", beamer=".pdf")
_LATEX_SPECIAL_CHARACTER = re.compile(r'[\\{}%#$&^~"\n]')
# Decks enlarge slides with a CSS transform, which would blur a canvas, so the lesson is supersampled 2×.
_SUPERSAMPLED_STYLE = (
    "position:absolute;left:0;top:0;width:200%;height:200%;max-width:none;max-height:none;"
    "margin:0;border:0;transform:scale(.5);transform-origin:0 0"
)


def _format_relative_path(path: Path) -> str:
    """Keep a relative path. For an absolute one, assume that the deck is in the same directory."""
    return path.name if path.is_absolute() else path.as_posix()


def validate_snippet_request(kind: str, path: Path) -> None:
    if kind not in SUFFIXES_BY_KIND:
        raise InputError(f"snippet must be one of {', '.join(SUFFIXES_BY_KIND)}, not “{kind}”.")
    required_suffix = SUFFIXES_BY_KIND[kind]
    if path.suffix.lower() != required_suffix:
        raise InputError(
            f"The {kind} snippet needs a file that ends in {required_suffix}, not “{path.name}”."
        )
    if kind == "beamer" and (match := _LATEX_SPECIAL_CHARACTER.search(_format_relative_path(path))):
        raise InputError(f"LaTeX cannot read a file name with “{match[0]}” in it. Choose another name.")


def render_snippet(kind: str, path: Path, step_count: int, title: str) -> str:
    validate_snippet_request(kind, path)
    relative_path = _format_relative_path(path)
    if kind == "beamer":
        return _render_beamer_frame(relative_path, step_count)
    attributes = f'src="{quote(relative_path)}" title="{html.escape(title)}" allow="fullscreen"'
    if kind == "iframe":
        return f'<iframe {attributes} style="width:100%;aspect-ratio:16/9;border:0"></iframe>'
    if kind == "quarto":
        attributes += ' data-external="1"'
    layout = (
        "position:absolute;inset:0" if kind == "marp" else "position:relative;width:100%;aspect-ratio:16/9"
    )
    # The script is one line after a blank line, because Marp escapes a script inside another HTML block.
    markup = (
        f'<div class="treereel" data-steps="{step_count}" style="{layout};overflow:hidden">\n'
        f'<iframe {attributes} style="{_SUPERSAMPLED_STYLE}"></iframe>\n</div>\n\n'
        f"<script>{read_bundle('slide').strip()}</script>"
    )
    return f"```{{=html}}\n{markup}\n```" if kind == "quarto" else markup


def _render_beamer_frame(pdf_path: str, page_count: int) -> str:
    size_options = r"width=\paperwidth,height=\paperheight,keepaspectratio"
    overlays = [
        rf"\includegraphics<{number}>[page={number},{size_options}]{{{pdf_path}}}%"
        for number in range(1, page_count + 1)
    ]
    return "\n".join([r"\begin{frame}[plain]", r"\makebox[\linewidth]{%", *overlays, "}", r"\end{frame}"])

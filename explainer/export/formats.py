"""The export formats by file suffix, and the function that runs their writers."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from explainer.errors import InputError
from explainer.export.browser import has_browser
from explainer.export.job import ExportJob
from explainer.export.progress import run_in_thread


class ExportFormat(NamedTuple):
    label: str
    writer: str  # "module:function" in this package, imported on first use
    required_modules: tuple[str, ...] = ()  # from the `slides` extra

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, self.required_modules))


FORMATS = frozendict(
    {
        ".html": ExportFormat("Interactive page", "html_page:write_html"),
        ".png": ExportFormat("Picture", "images:write_png", ("playwright",)),
        ".svg": ExportFormat("Vector picture", "images:write_svg", ("playwright",)),
        ".pdf": ExportFormat("Page per step", "images:write_pdf", ("playwright",)),
        ".pptx": ExportFormat("Slides", "powerpoint:write_pptx", ("playwright", "pptx")),
        ".gif": ExportFormat("Animation", "video:write_gif", ("playwright", "av", "PIL")),
        ".mp4": ExportFormat("Video", "video:write_mp4", ("playwright", "av", "PIL")),
        ".md": ExportFormat("Handout", "markdown:write_markdown"),
    }
)


def get_format(path: Path) -> ExportFormat:
    """Raise InputError if the suffix is unknown, or if its modules are not installed."""
    export_format = FORMATS.get(path.suffix.lower())
    if export_format is None:
        raise InputError(f"Cannot write “{path.name}”: the name must end in one of {', '.join(FORMATS)}.")
    if not export_format.is_installed:
        raise InputError(
            f"{path.suffix} needs the slides extra. In your copy of treereel, run "
            '`pip install ".[slides]"`, or use `uv run --extra slides`.'
        )
    return export_format


@cache
def list_available_suffixes() -> list[str]:
    """Return the suffixes that this installation can write."""
    suffixes = [suffix for suffix in FORMATS if FORMATS[suffix].is_installed]
    text_suffixes = [suffix for suffix in suffixes if not FORMATS[suffix].required_modules]
    return suffixes if suffixes != text_suffixes and has_browser() else text_suffixes


def run_export(job: ExportJob, path: Path) -> None:
    write_file: Callable[[ExportJob, Path], None] = resolve_name(
        f"explainer.export.{get_format(path).writer}"
    )
    run_in_thread(
        lambda callback: write_file(replace(job, report_progress=callback), path), job.report_progress
    )

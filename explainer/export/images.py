"""One image or page per step: PNG, SVG and PDF."""

import html
from collections.abc import Mapping
from pathlib import Path

from explainer.export.frame_capture import FrameCapturer, open_browser_page, open_frame_capturer
from explainer.export.job import ExportJob, ProgressCallback


def _get_step_path(job: ExportJob, path: Path, step_index: int) -> Path:
    """With several steps, append each step's index in the full lesson to the stem of `path`."""
    if len(job.timeline.steps) == 1:
        return path
    return path.with_stem(f"{path.stem}-{job.timeline.first_step_index + step_index:03}")


def write_png(job: ExportJob, path: Path) -> None:
    with open_frame_capturer(job) as capturer:
        for step_index in job.iter_step_indices():
            _get_step_path(job, path, step_index).write_bytes(capturer.capture_png(step_index))


def write_thumbnails(jobs: Mapping[Path, ExportJob], report_progress: ProgressCallback) -> None:
    """Write each job's first step as a PNG. They share one browser, whose startup dominates the time."""
    with open_browser_page() as page:
        for completed_count, (path, job) in enumerate(jobs.items(), 1):
            path.write_bytes(FrameCapturer(page, job).capture_png(0))
            report_progress(completed_count, len(jobs))


def write_svg(job: ExportJob, path: Path) -> None:
    with open_frame_capturer(job, "svg") as capturer:
        font_style = f"<style>{capturer.get_font_css()}</style>"
        for step_index in job.iter_step_indices():
            unclosed_svg = capturer.capture_svg(step_index).removesuffix("</svg>")
            _get_step_path(job, path, step_index).write_text(f"{unclosed_svg}{font_style}</svg>", "utf-8")


def write_pdf(job: ExportJob, path: Path) -> None:
    """Print the SVG frames as one document, so that the fonts are embedded once."""
    width, height = job.render_options.size
    with open_frame_capturer(job, "svg") as capturer:
        page = capturer.page.context.new_page()
        page.set_content(
            f"<title>{html.escape(job.title)}</title><style>{capturer.get_font_css()} "
            f"@page {{ size: {width}px {height}px; margin: 0 }} body {{ margin: 0 }} "
            "body > svg { display: block; break-inside: avoid } svg + svg { break-before: page }</style>"
        )
        for step_index in job.iter_step_indices():
            svg = capturer.capture_svg(step_index)
            page.evaluate("svg => document.body.insertAdjacentHTML('beforeend', svg)", svg)
        page.evaluate("Promise.all([...document.fonts].map((face) => face.load())).then(() => null)")
        path.write_bytes(page.pdf(prefer_css_page_size=True, print_background=True))

"""One slide per step, for PowerPoint, Keynote and Google Slides."""

from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any

from pptx import Presentation
from pptx.dml.color import RGBColor

from explainer.animation.timeline import Step
from explainer.bidi import isolate_rtl_runs
from explainer.export.frame_capture import open_frame_capturer, replace_invalid_xml_characters
from explainer.export.job import ExportJob, RenderOptions
from explainer.plotting.theme import BACKGROUND, THEMES

# PowerPoint's default 16:9 slide, in English Metric Units.
SLIDE_WIDTH_EMU = 12_192_000
SLIDE_HEIGHT_EMU = 6_858_000
TITLE_ONLY_LAYOUT_INDEX = 5


def write_pptx(job: ExportJob, path: Path) -> None:
    presentation: Any = Presentation()
    presentation.slide_width = SLIDE_WIDTH_EMU
    presentation.slide_height = SLIDE_HEIGHT_EMU
    properties = presentation.core_properties
    properties.title = job.title
    properties.last_modified_by = "treereel"
    properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    with open_frame_capturer(job) as capturer:
        for step_index in job.iter_step_indices():
            png = capturer.capture_png(step_index)
            _add_slide(presentation, job.timeline.steps[step_index], png, job.render_options)
    presentation.save(str(path))


def _add_slide(presentation: Any, step: Step, png: bytes, options: RenderOptions) -> None:
    slide = presentation.slides.add_slide(presentation.slide_layouts[TITLE_ONLY_LAYOUT_INDEX])
    slide.background.fill.solid()
    background_color = THEMES[options.theme][BACKGROUND]
    slide.background.fill.fore_color.rgb = RGBColor.from_string(background_color.removeprefix("#"))
    bounds = _compute_image_bounds(*options.size)
    # The image covers the title, which exists for the outline view and for screen readers.
    title = slide.shapes.title
    title.text = _encode_text(step.title)
    title.left, title.top, title.width, title.height = bounds
    picture = slide.shapes.add_picture(BytesIO(png), *bounds)
    caption = _encode_text(step.caption)
    picture.element.nvPicPr.cNvPr.set("descr", caption)  # the alt text
    slide.notes_slide.notes_text_frame.text = caption


def _compute_image_bounds(pixel_width: int, pixel_height: int) -> tuple[int, int, int, int]:
    """Return the left, top, width and height, in EMU, of the largest centered image that fits a slide."""
    scale = min(SLIDE_WIDTH_EMU / pixel_width, SLIDE_HEIGHT_EMU / pixel_height)
    width = round(scale * pixel_width)
    height = round(scale * pixel_height)
    return (SLIDE_WIDTH_EMU - width) // 2, (SLIDE_HEIGHT_EMU - height) // 2, width, height


def _encode_text(text: str) -> str:
    return replace_invalid_xml_characters(isolate_rtl_runs(text))

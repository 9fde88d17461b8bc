"""Every lesson as a static site, with an index of thumbnails."""

import html
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path
from string import Template

from explainer.animation.timeline import Timeline
from explainer.errors import InputError
from explainer.export import formats
from explainer.export.files import write_atomically
from explainer.export.job import ExportJob, RenderOptions
from explainer.export.progress import run_in_thread, show_progress_bar
from explainer.lessons.base import LessonDefinition
from explainer.lessons.registry import get_lessons
from explainer.plotting.theme import BACKGROUND, FOREGROUND, GRID_COLOR, MUTED, THEMES
lazy from explainer.export.images import write_thumbnails

_GENERATOR_TAG = b'<meta name="generator" content="treereel">'
_THUMBNAIL_SIZE = (960, 540)


def write_site(output_directory: Path, options: RenderOptions) -> Path:
    """Return the path of the index page."""
    index_path = output_directory / "index.html"
    if index_path.is_file() and _GENERATOR_TAG not in index_path.read_bytes():
        raise InputError(
            f"{index_path} was not written by treereel, and would be overwritten. Choose another directory."
        )
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create the directory {output_directory}: {error.strerror}.") from error

    can_capture = ".png" in formats.list_available_suffixes()
    page_count = len(get_lessons())
    file_count = 2 * page_count if can_capture else page_count
    cards = []
    thumbnail_jobs = {}
    with (
        write_atomically(index_path) as temporary_path,
        show_progress_bar(str(output_directory)) as report_progress,
    ):
        for key, lesson_class in get_lessons().items():
            timeline = lesson_class().run_lesson()
            page_job = ExportJob(timeline, lesson_class.question, options)
            formats.run_export(page_job, temporary_path.with_name(f"{key}.html"))
            thumbnail_jobs[temporary_path.with_name(f"{key}.png")] = replace(
                page_job,
                timeline=timeline.select_steps(lesson_class.thumbnail_step),
                render_options=replace(options, size=_THUMBNAIL_SIZE),
            )
            cards.append(_render_card(lesson_class, timeline, can_capture))
            report_progress(len(cards), file_count)
        if can_capture:
            run_in_thread(
                partial(write_thumbnails, thumbnail_jobs),
                lambda thumbnail_count, _: report_progress(page_count + thumbnail_count, file_count),
            )
        temporary_path.write_text(_render_index(cards, options.theme), "utf-8")
    return index_path


def _render_card(lesson_class: type[LessonDefinition], timeline: Timeline, has_png: bool) -> str:
    """Without a PNG, the thumbnail is the lesson's own page in a static iframe."""
    key = lesson_class.key
    step_index = lesson_class.thumbnail_step
    title = html.escape(timeline.steps[step_index].title)
    if has_png:
        thumbnail = f'<img src="{key}.png" alt="{title}">'
    else:
        url = f"{key}.html#step={step_index}&amp;still"
        thumbnail = f'<iframe src="{url}" title="{title}" loading="lazy" inert></iframe>'
    details = f"<small>{lesson_class.group} · {key} · {len(timeline.steps)} steps</small>"
    question = f"<strong>{html.escape(lesson_class.question)}</strong>"
    return f'<li><a href="{key}.html">{thumbnail}{details}{question}</a></li>'


def _render_index(cards: list[str], theme: str) -> str:
    colors = THEMES[theme]
    return Template(files("explainer.export").joinpath("index.html").read_text("utf-8")).substitute(
        theme=theme,
        background=colors[BACKGROUND],
        foreground=colors[FOREGROUND],
        muted=colors[MUTED],
        border=colors[GRID_COLOR],
        cards="\n".join(cards),
    )

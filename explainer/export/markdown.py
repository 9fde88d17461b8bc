"""A timeline's text as a Markdown handout."""

import re
from pathlib import Path

from explainer.bidi import isolate_rtl_runs
from explainer.export.job import ExportJob

# The characters that GitHub or Pandoc would parse as markup, mathematics or an autolink.
_MARKUP_CHARACTER = re.compile(r"[\\`*_{}\[\]<>$#|~^&@]|:(?=\S)|(?<=www)\.")
# Runs of spaces separate the equations of a formula, and Markdown would collapse them.
_EQUATION_SEPARATOR = re.compile(r"(?<!:) {4,}")


def _escape_text(text: str) -> str:
    return _MARKUP_CHARACTER.sub(r"\\\g<0>", isolate_rtl_runs(" ".join(text.split())))


def write_markdown(job: ExportJob, path: Path) -> None:
    timeline = job.timeline
    attributions = dict.fromkeys(step.attribution or timeline.attribution for step in timeline.steps)
    blocks = [f"# {_escape_text(job.title)}", f"Data: {_escape_text('; '.join(attributions))}"]
    for step_number, step in enumerate(timeline.steps, 1):
        blocks.append(f"## {step_number}. {_escape_text(step.title)}")
        if job.render_options.captions:
            blocks.append(_escape_text(step.caption))
        equations = map(_escape_text, _EQUATION_SEPARATOR.split(step.formula))
        blocks.append(f"> {'; '.join(equations)}")
    path.write_text("\n\n".join(blocks) + "\n", "utf-8")

"""The `treereel` command. Imports are lazy, so that --help loads no numerical library."""

import argparse
import atexit
import csv
import gc
import io
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from explainer.errors import InputError
from explainer.export.termination import exit_on_termination_signal
lazy from explainer.adapters import replay
lazy from explainer.adapters.table_binding import ModelOptions, bind_table, propose_target
lazy from explainer.api import Lesson, resolve_data
lazy from explainer.app.server import run_server
lazy from explainer.datasets import Table
lazy from explainer.export.job import RenderOptions
lazy from explainer.export.snippets import validate_snippet_request
lazy from explainer.export.static_site import write_site
lazy from explainer.io import ReadOptions
lazy from explainer.lessons.base import LessonDefinition
lazy from explainer.lessons.explain.lesson import ExplainLesson
lazy from explainer.lessons.registry import get_lesson_class, get_lessons

_MODEL_OPTIONS = ("sample_weight", "base_margin", "missing", "feature_names", "class_names")
_INPUT_ERROR_STATUS = 2
_INTERRUPTED_STATUS = 130


def _parse_names(text: str) -> tuple[str, ...]:
    return tuple(next(csv.reader([text], skipinitialspace=True)))


def _parse_setting(text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, such as max_depth=3, not “{text}”")
    return name.strip(), value


def _parse_steps(text: str) -> slice | int:
    try:
        if ":" not in text:
            return int(text)
        start, stop = (int(part) if part.strip() else None for part in text.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected A:B, such as 0:10, or one step index, not “{text}”"
        ) from None
    return slice(start, stop)


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(?P<width>\d+) ?[xX×] ?(?P<height>\d+)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, such as 1280x720, not “{text}”")
    return int(match["width"]), int(match["height"])


def _run_server(args: argparse.Namespace) -> None:
    run_server(args.address, args.port, args.show)


def _list_lessons(args: argparse.Namespace) -> None:
    for key, lesson_class in get_lessons().items():
        print(f"{key:<14}{lesson_class.question}")


def _create_read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(args.header, args.sheet, args.encoding)


def _describe_table(args: argparse.Namespace) -> None:
    for line in Table.from_source(args.file, _create_read_options(args)).iter_description_lines():
        print(line)


def _create_definition(args: argparse.Namespace) -> LessonDefinition:
    model_options = {name: getattr(args, name) for name in _MODEL_OPTIONS if getattr(args, name) is not None}
    if args.model is not None:
        return _create_explain_definition(args, model_options)
    if model_options:
        option_name = next(iter(model_options)).replace("_", "-")
        raise InputError(f"--{option_name} applies only with --model.")
    if args.lesson is None:
        raise InputError("Name a lesson, or give --model. `treereel lessons` lists the names.")
    lesson_class = get_lesson_class(args.lesson)
    return lesson_class(resolve_data(args.data, _create_read_options(args)), args.target, **dict(args.set))


def _create_explain_definition(args: argparse.Namespace, model_options: dict[str, Any]) -> LessonDefinition:
    if args.lesson not in (None, "explain"):
        raise InputError("A model picks its own lesson. Leave out the lesson's name, or --model.")
    model = replay(args.model)
    table = resolve_data(args.data, _create_read_options(args))
    if not isinstance(table, Table):
        raise InputError("--model needs --data FILE: some rows to explain it on.")
    options = ModelOptions(target=args.target or None, **model_options)
    if args.target is None and (target := propose_target(model, table, options)):
        print(f"Took “{target}” as the target. --target chooses another.", file=sys.stderr)
        options = replace(options, target=target)
    return ExplainLesson(bind_table(model, table, options), **dict(args.set))


@exit_on_termination_signal()
def _export_lesson(args: argparse.Namespace) -> None:
    # Imports allocate many objects and no garbage, so collections during imports and at exit only cost time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if args.snippet:
        validate_snippet_request(args.snippet, args.output)
    lesson = Lesson(_create_definition(args))
    for note in lesson.notes:
        print(note, file=sys.stderr)
    paths = lesson.save(args.output, args.steps, size=args.size, theme=args.theme, captions=args.captions)
    message = f"Wrote {paths[0]}" if len(paths) == 1 else f"Wrote {paths[0]} to {paths[-1].name}"
    print(message, file=sys.stderr)
    if args.snippet:
        print(lesson.snippet(args.snippet, args.output, args.steps))


@exit_on_termination_signal()
def _export_site(args: argparse.Namespace) -> None:
    index_path = write_site(args.output_directory, RenderOptions(theme=args.theme, captions=args.captions))
    print(f"Wrote {index_path}", file=sys.stderr)


def _add_export_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("lesson", nargs="?", metavar="LESSON")
    command.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="an XGBoost JSON or UBJSON, or LightGBM text, model to explain on --data",
    )
    command.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="FILE",
        help="html, png, svg, pdf, pptx, gif, mp4 or md, by its suffix",
    )
    command.add_argument(
        "--data", metavar="NAME_OR_FILE", help="a data set, or a CSV, TSV, Excel or Parquet file"
    )
    command.add_argument("--target", metavar="COLUMN", help="the column to predict, if not the usual one")
    command.add_argument(
        "--set", type=_parse_setting, action="append", default=[], metavar="KEY=VALUE", help="a setting"
    )
    command.add_argument(
        "--steps", type=_parse_steps, default=slice(None), metavar="A:B", help="a Python slice, from 0"
    )
    command.add_argument(
        "--size", type=_parse_size, default="1920x1080", metavar="WxH", help="of images (%(default)s)"
    )
    command.add_argument(
        "--snippet", metavar="KIND", help="print the text to paste: reveal, quarto, marp, iframe or beamer"
    )


def _add_model_arguments(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("with --model", "What a model file does not store.")
    group.add_argument("--sample-weight", metavar="COLUMN", help="the rows' training weights")
    group.add_argument(
        "--base-margin", metavar="COLUMN", help="base_margin or init_score; for several classes, A,B,C"
    )
    group.add_argument("--missing", type=float, metavar="NUMBER", help="a feature value that means missing")
    group.add_argument("--feature-names", type=_parse_names, metavar="A,B", help="in the model's order")
    group.add_argument("--class-names", type=_parse_names, metavar="A,B", help="in the model's order")


def _add_read_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the table's first row holds column names (default: detected)",
    )
    command.add_argument(
        "--sheet",
        metavar="NAME_OR_INDEX",
        help="a visible worksheet, indexed from 0 (default: the largest)",
    )
    command.add_argument(
        "--encoding",
        metavar="CODEC",
        help="such as cp1251 or shift_jis (default: Unicode or Windows-1252)",
    )


def _add_render_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("--theme", default="light", help="light or dark")
    command.add_argument("--captions", action=argparse.BooleanOptionalAction, default=True)


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "treereel", description="See how decision trees, forests and boosting learn."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve_command = commands.add_parser("serve", help="run the app")
    serve_command.add_argument(
        "--address", default="127.0.0.1", help="where to listen; 0.0.0.0 serves your whole network"
    )
    serve_command.add_argument("--port", type=int, default=5006)
    serve_command.add_argument("--show", action="store_true", help="open the app in a browser")
    serve_command.set_defaults(run=_run_server)

    commands.add_parser("lessons", help="list the lessons").set_defaults(run=_list_lessons)

    describe_command = commands.add_parser("describe", help="show how a table is read")
    describe_command.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, ARFF, Excel or Parquet")
    _add_read_arguments(describe_command)
    describe_command.set_defaults(run=_describe_table)

    export_command = commands.add_parser("export", help="write a lesson to a file")
    _add_export_arguments(export_command)
    _add_model_arguments(export_command)
    _add_read_arguments(export_command)
    _add_render_arguments(export_command)
    export_command.set_defaults(run=_export_lesson)

    site_command = commands.add_parser("site", help="write every lesson, with an index, for a static host")
    site_command.add_argument("output_directory", type=Path, metavar="DIR")
    _add_render_arguments(site_command)
    site_command.set_defaults(run=_export_site)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _create_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the console's encoding may lack a column name's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args.run(args)
    except (InputError, OSError) as error:
        print(f"treereel: {error}", file=sys.stderr)
        return _INPUT_ERROR_STATUS
    except KeyboardInterrupt:
        return _INTERRUPTED_STATUS
    return 0

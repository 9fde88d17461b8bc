"""The lesson list, as one component, because a widget per lesson would slow each page load."""

from collections.abc import Callable
from importlib.resources import files
from itertools import groupby
from typing import Any

import param
from panel.custom import JSComponent

from explainer.lessons.registry import get_lessons


class LessonMenu(JSComponent):
    groups = param.List(
        [
            [group, [lesson.key for lesson in lessons]]
            for group, lessons in groupby(get_lessons().values(), lambda lesson: lesson.group)
        ]
    )
    current = param.String()
    question = param.String()

    _esm = files("explainer.app").joinpath("lesson_menu.js").read_text("utf-8")

    def __init__(self, on_open: Callable[[str], None], **params: Any) -> None:
        super().__init__(**params)
        self._on_open = on_open

    def _handle_msg(self, data: Any) -> None:
        if isinstance(data, str) and data in get_lessons():
            self._on_open(data)

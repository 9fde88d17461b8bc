"""The settings that select, generate and encode a lesson's data, and the datasets that result."""

from functools import cached_property
from typing import Any, ClassVar

import param

from explainer.datasets import DATASET_NAMES, SYNTHETIC_GENERATORS, Dataset, Table
from explainer.datasets.drawn_points import MAX_POINTS_TEXT_LENGTH, POINTS_DATASET_NAME
from explainer.datasets.registry import get_generator_defaults
from explainer.datasets.train_test_split import Holdout, split_train_test
from explainer.errors import InputError
from explainer.io import is_data_frame
from explainer.lessons.data_source import (
    GENERATOR_PARAMETERS,
    BundledSource,
    DataSource,
    GeneratedSource,
    UserTableSource,
)
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.parameters import Choice, Text, split_names
from explainer.lessons.point_editor.source import DrawnPointsSource
from explainer.text import quote_value

USER_TABLE_SETTINGS = ("task", "keep", "drop")
MAX_COLUMN_LIST_LENGTH = 100_000


class DataParameters(param.Parameterized):
    """The part of a lesson that every dataset-dependent decision goes through."""

    group: ClassVar[str]
    default_dataset: ClassVar[str]
    default_row_count: ClassVar[int | None] = None  # if `default_dataset` is generated
    fit_budget: ClassVar[FitBudget] = FitBudget()
    # How category columns may reach the model. Beside a real library, both sides get one-hot columns.
    encodings: ClassVar[tuple[str, ...]] = ("native", "one-hot")

    categories = Choice(
        lambda lesson: list(lesson.encodings),
        label="Categories",
        precedence=7,
        doc="native, where a split names a set of categories, or one-hot.",
    )
    task = Choice(
        lambda lesson: lesson.source.list_options("task"),
        precedence=-1,
        doc="With your own table: classification or regression, if the target could be either.",
    )
    keep = Text(
        MAX_COLUMN_LIST_LENGTH,
        precedence=-1,
        doc="With your own table: ID or text columns to use after all, between commas.",
    )
    drop = Text(
        MAX_COLUMN_LIST_LENGTH,
        precedence=-1,
        doc="With your own table: columns to leave out, between commas.",
    )
    pen = Choice(
        lambda lesson: lesson.source.list_options("pen"),
        label="Pen",
        precedence=6,
        doc="With drawn points: A, B, C or erase to draw, or off to run the lesson.",
    )
    points = Text(
        MAX_POINTS_TEXT_LENGTH,
        precedence=-1,
        doc="Drawn points: a class, x and y for each, as in A20-35B70-100.",
    )
    random_state = param.Integer(
        0,
        bounds=(0, 2**32 - 1),
        softbounds=(0, 99),
        label="Random state",
        precedence=8,
        doc="Seeds the bags, and settles ties between features.",
    )
    n_samples = param.Integer(
        None,
        bounds=(10, 50_000),
        softbounds=(10, 3_000),
        label="Rows",
        precedence=9,
        doc="The size of a generated table.",
    )
    noise = param.Number(
        None,
        bounds=(0, 2),
        step=0.005,
        label="Noise",
        precedence=9,
        doc="The noise level of a generated table.",
    )
    data_seed = param.Integer(
        None,
        bounds=(0, 2**32 - 1),
        softbounds=(0, 99),
        label="Table seed",
        precedence=9,
        doc="The seed of a generated table.",
    )

    def __init__(self, data: Any, target: str | None, /, **settings: Any) -> None:
        super().__init__(**settings)
        self.data: Any = Table.from_source(data) if is_data_frame(data) else data
        self.target = target
        self.source = self.create_source()

    def create_source(self) -> DataSource:
        """`data` is a `Table` or a name. It is never treated as a path, because URLs supply it."""
        names = (*DATASET_NAMES, POINTS_DATASET_NAME)
        name = self.data if isinstance(self.data, str) else None
        if not isinstance(self.data, Table) and name not in names:
            raise InputError(f"data must be one of {', '.join(names)}, not {quote_value(self.data)}.")
        self._reject_unused_settings(name)
        if name is None:
            return UserTableSource(
                self.data, self.target, self.task, split_names(self.keep), split_names(self.drop)
            )
        if name == POINTS_DATASET_NAME:
            if self.target not in (None, "class"):
                raise InputError(
                    f"The target of drawn points is their class, not {quote_value(self.target)}."
                )
            return DrawnPointsSource(self.points, self.pen, self.group)
        if name in SYNTHETIC_GENERATORS:
            return GeneratedSource(name, self.target, self._get_generator_options(name))
        return BundledSource(name, self.target)

    @cached_property
    def full_dataset(self) -> Dataset:
        """The source's rows, before sampling and one-hot encoding."""
        return self.source.load_dataset()

    @cached_property
    def dataset(self) -> Dataset:
        row_count = self.fit_budget.choose_row_count(self.full_dataset, self.estimate_budget_fraction)
        sample = self.full_dataset.sample_rows(row_count)
        return sample.one_hot if (self.categories or self.encodings[0]) == "one-hot" else sample

    @cached_property
    def holdout(self) -> Holdout:
        test_dataset = self.source.load_test_dataset()
        if test_dataset is None:
            return split_train_test(self.dataset, self.random_state)
        return Holdout(self.dataset, test_dataset)

    def estimate_budget_fraction(self, row_count: int) -> float:
        """Return the cost of these settings on `row_count` rows of `full_dataset`. Above 1, it is sampled."""
        return 0

    def is_setting_used(self, name: str) -> bool:
        if not self.source.is_setting_used(name):
            return False
        return name != "categories" or any(feature.is_category for feature in self.full_dataset.features)

    @classmethod
    def depends_on_dataset(cls, name: str) -> bool:
        """Whether the setting's meaning or options change with the dataset."""
        return name in GENERATOR_PARAMETERS or isinstance(cls.param[name], Choice | Text)

    def _get_generator_options(self, name: str) -> frozendict[str, Any]:
        options = get_generator_defaults(name)
        if self.default_row_count and name == self.default_dataset:
            options["size"] = self.default_row_count
        for setting, option in GENERATOR_PARAMETERS.items():
            if getattr(self, setting) is not None:
                options[option] = getattr(self, setting)
        return frozendict({option: options[option] for option in GENERATOR_PARAMETERS.values()})

    def _reject_unused_settings(self, dataset_name: str | None) -> None:
        if self.points and dataset_name != POINTS_DATASET_NAME:
            raise InputError(f"points applies only when data is {POINTS_DATASET_NAME}.")
        for name in GENERATOR_PARAMETERS:
            if getattr(self, name) is not None and dataset_name not in SYNTHETIC_GENERATORS:
                raise InputError(
                    f"{name} applies only to generated tables: {', '.join(SYNTHETIC_GENERATORS)}."
                )
        for name in USER_TABLE_SETTINGS:
            if getattr(self, name) and dataset_name is not None:
                raise InputError(f"{name} applies only to your own table.")

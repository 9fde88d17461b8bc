"""Where a lesson's rows come from: a bundled file, a generator, or a user's table."""

from dataclasses import dataclass
from typing import Any, ClassVar

from explainer.animation.timeline import Timeline
from explainer.datasets import Dataset, Table, load_dataset

# A generator's parameter for each setting that controls it.
GENERATOR_PARAMETERS = frozendict(n_samples="size", noise="noise", data_seed="seed")
# These datasets have few rows, so a lesson trains on all of them and tests on this many new ones.
GENERATED_TEST_ROW_COUNTS = frozendict(moons=1_000)


class DataSource:
    """The defaults suit a source that has no settings of its own and leaves a lesson as it is."""

    is_bundled: ClassVar[bool] = False
    # Suggested settings switch to a bundled dataset, which would hide a visitor's work.
    allows_suggestions: ClassVar[bool] = True

    @property
    def replaces_lesson(self) -> bool:
        """Whether `create_replacement_timeline` returns a timeline."""
        return False

    def load_dataset(self) -> Dataset:
        raise NotImplementedError

    def load_test_dataset(self) -> Dataset | None:
        """Return separate test rows, or None if they are to be held out of the dataset."""
        return None

    def get_default(self, name: str) -> Any:
        """Return the value of the setting `name` when it is None, if this source decides that."""
        return None

    def list_options(self, name: str) -> list[str]:
        """Return the options of one of the source's own `Choice` settings."""
        return []

    def is_setting_used(self, name: str) -> bool:
        return name not in GENERATOR_PARAMETERS

    def create_replacement_timeline(self, lesson: Any) -> Timeline | None:
        """Return a timeline to show instead of the lesson's own, such as an editor."""
        return None

    def extend_timeline(self, timeline: Timeline) -> Timeline:
        return timeline

    def apply_click(self, lesson: Any, click: Any) -> dict[str, Any]:
        """Return the settings that change when the visitor clicks in the replacement timeline."""
        return {}


@dataclass(frozen=True)
class BundledSource(DataSource):
    is_bundled = True

    name: str
    target: str | None

    def load_dataset(self) -> Dataset:
        return load_dataset(self.name, self.target)


@dataclass(frozen=True)
class GeneratedSource(BundledSource):
    options: frozendict[str, Any]  # the generator's arguments

    def load_dataset(self) -> Dataset:
        return load_dataset(self.name, self.target, **self.options)

    def load_test_dataset(self) -> Dataset | None:
        if self.name not in GENERATED_TEST_ROW_COUNTS or self.target is not None:
            return None
        size = GENERATED_TEST_ROW_COUNTS[self.name]
        seed = (self.options["seed"] + 1) % 2**32
        return load_dataset(self.name, None, **self.options | {"size": size, "seed": seed})

    def get_default(self, name: str) -> Any:
        return self.options.get(GENERATOR_PARAMETERS.get(name, ""))

    def is_setting_used(self, name: str) -> bool:
        return True


@dataclass(frozen=True)
class UserTableSource(DataSource):
    table: Table
    target: str | None
    task: str | None
    keep: tuple[str, ...]
    drop: tuple[str, ...]

    def load_dataset(self) -> Dataset:
        return self.table.to_dataset(self.target, self.task, self.keep, self.drop)

    def list_options(self, name: str) -> list[str]:
        if name != "task":
            return []
        return self.table.list_tasks(self.table.resolve_target(self.target, self.drop))

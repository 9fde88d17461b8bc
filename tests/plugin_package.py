"""The example lesson of docs/architecture.md, as an installed package."""

import re
import tomllib
from pathlib import Path

ARCHITECTURE_PAGE = Path(__file__).parents[1] / "docs" / "architecture.md"


def read_code_block(language):
    return re.search(rf"^```{language}\n(.*?)^```", ARCHITECTURE_PAGE.read_text("utf-8"), re.S | re.M)[1]


def install_example_plugin(directory, source=None):
    """Write the module and its metadata to `directory`, which the caller puts on the import path."""
    (directory / "class_sizes.py").write_text(source or read_code_block("python"), "utf-8")
    ((group, entries),) = tomllib.loads(read_code_block("toml"))["project"]["entry-points"].items()
    metadata_directory = directory / "class_sizes-1.0.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Name: class-sizes\nVersion: 1.0\n")
    lines = [f"[{group}]", *(f"{name} = {value}" for name, value in entries.items())]
    (metadata_directory / "entry_points.txt").write_text("\n".join(lines))

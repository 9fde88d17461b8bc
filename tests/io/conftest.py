import pytest

import explainer


@pytest.fixture
def read_content(tmp_path):
    """Return a function that writes text or bytes to a file, and calls `read_table` on it."""

    def write_and_read(content, file_name="table.csv", **options):
        path = tmp_path / file_name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return explainer.read_table(path, **options)

    return write_and_read


@pytest.fixture
def read_column(read_content):
    """Return a function that reads texts as the column “x” of a CSV file."""

    def read_texts(texts):
        lines = [f'"{text}",{index % 2}\n' for index, text in enumerate(texts)]
        return read_content("x,y\n" + "".join(lines))["x"]

    return read_texts

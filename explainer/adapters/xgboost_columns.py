"""XGBoost's input columns and their category labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from explainer.adapters.input_encoder import ColumnEncoder, is_missing_token


@dataclass(frozen=True)
class XGBoostColumns(ColumnEncoder):
    """For Python strings XGBoost counts offsets in characters, and then stores only that many bytes.

    Labels beyond ASCII are therefore misaligned, and the last ones truncated. The table completes them.
    """

    non_ascii_encodings: Mapping[int, tuple[bytes, list[int]]] = field(default_factory=dict)

    def get_category_labels(self, X: pd.DataFrame | np.ndarray) -> Mapping[int, Sequence[Any] | None]:
        labels = dict(self.categories)
        if not isinstance(X, pd.DataFrame):
            return labels
        for index, (content, offsets) in self.non_ascii_encodings.items():
            values = list(map(str, X.iloc[:, index].astype("category").cat.categories))
            candidates = [labels[index] or [], _restore_labels(content, offsets, values)]
            labels[index] = max(candidates, key=lambda candidate: len({*candidate} & {*values}))
        return labels


def _restore_labels(content: bytes, offsets: list[int], values: list[str]) -> list[str]:
    """Read `offsets` as character counts. Truncated labels are taken from `values`, in their order."""
    text = content.decode(errors="ignore")
    labels = [text[start:end] for start, end in pairwise(offsets) if end <= len(text)]
    complete_labels = set(labels)
    unmatched = [value for value in values if value not in complete_labels and not is_missing_token(value)]
    prefix = content[len("".join(labels).encode()) :]
    lengths = np.diff(offsets)[len(labels) :].tolist()
    for position, length in enumerate(lengths):
        matches = [value for value in unmatched if len(value) == length and value.encode().startswith(prefix)]
        # If the table lacks some labels of this length, the codes of the others are unknown.
        is_determined = len(matches) == (1 if prefix else lengths[position:].count(length))
        if is_determined or (matches and len(unmatched) == len(lengths) - position):
            labels.append(matches[0])
            unmatched.remove(matches[0])
        else:
            labels.append(f"(truncated label {len(labels)})")
        prefix = b""
    return labels


def read_columns(learner: dict[str, Any], model: dict[str, Any], feature_count: int) -> XGBoostColumns:
    names = list(map(str, learner.get("feature_names", [])))
    feature_types = learner.get("feature_types", [])
    if len(names) not in (0, feature_count) or len(feature_types) > feature_count:
        raise ValueError("its feature names do not match its features")
    encodings = model.get("cats", {}).get("enc")
    categories: dict[int, list[Any] | None] = {}
    non_ascii_encodings = {}
    for index, feature_type in enumerate(feature_types):
        if feature_type != "c":
            continue
        encoding = encodings[index] if encodings else {"values": []}
        values = np.asarray(encoding["values"], np.int64)
        if "offsets" not in encoding:
            categories[index] = values.ravel().tolist() or None
            continue
        content = values.astype(np.uint8).tobytes()
        offsets = np.asarray(encoding["offsets"], np.int64).tolist()
        if offsets != sorted(offsets) or min(offsets, default=0) < 0:
            raise ValueError(f"the category offsets of feature {index} are not ascending")
        labels = [content[start:end].decode(errors="replace") for start, end in pairwise(offsets)]
        categories[index] = labels or None
        if not content.isascii():
            non_ascii_encodings[index] = content, offsets
    return XGBoostColumns(
        feature_count,
        names or None,
        categories,
        sparse_fill_value=np.nan,
        rejects_unseen_categories=True,
        non_ascii_encodings=non_ascii_encodings,
    )

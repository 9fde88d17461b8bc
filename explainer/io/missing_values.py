"""The spellings of a missing value."""

import re

import numpy as np
import pandas as pd

# Markers that programs write, which are never the name of a category.
_UNIVERSAL_PATTERN = r"|\?|NaN|nan|NULL|\\N|<NA>|#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)"
# Among numbers or dates, words such as “None” and “unknown” are missing too.
_NUMERIC_PATTERN = (
    r"|n[/.]?a\.?|nan|nat|null|none|nil|missing|unknown|[?–—]|\.{1,3}|\*+|-{1,3}|\\N|<na>|#[a-z/0]+[!?]?"
)
_NUMERIC_TOKEN = re.compile(_NUMERIC_PATTERN, re.IGNORECASE)


def is_missing_token(text: str) -> bool:
    """Whether stripped `text` is missing in a column of numbers or dates."""
    return bool(_NUMERIC_TOKEN.fullmatch(text))


def find_missing_tokens(texts: pd.Series) -> np.ndarray:
    """The vectorized form of `is_missing_token`."""
    return texts.str.fullmatch(_NUMERIC_PATTERN, case=False).to_numpy(bool)


def find_missing_categories(texts: pd.Series) -> np.ndarray:
    return texts.str.fullmatch(_UNIVERSAL_PATTERN).to_numpy(bool)

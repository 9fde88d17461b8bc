"""Text as categories, with spelling variants merged."""

import numpy as np
import pandas as pd

from explainer.io.distinct_values import DistinctValues
from explainer.io.missing_values import find_missing_categories
from explainer.text import join_with_conjunction, quote_value

_MAX_LISTED_COUNT = 3
# Every word is lower case, upper case or capitalized, unlike in AaBb or mW.
_REGULAR_CASE = r"\PL*(?:(?:\p{Lu}+|\p{Lu}?[^\p{Lu}\PL]+)(?:\PL+|$))*"
_SHORT_CODE = r"\PL*(?:\pL\PL*){0,2}"
_FLAG_SETS = ({"y", "n"}, {"t", "f"}, {"m", "f"})


def parse_categories(values: DistinctValues, notes: list[str], merge_variants: bool = True) -> pd.Categorical:
    """Return one category per row, with sorted levels."""
    texts = values.texts[~find_missing_categories(values.texts)]
    texts = texts.str.replace(r"[\s\p{Zs}]+", " ", regex=True).str.normalize("NFC")
    if merge_variants:
        texts = _merge_variants(texts, values, notes)
    codes, levels = pd.factorize(texts.reindex(values.texts.index), sort=True)
    return pd.Categorical.from_codes(np.append(codes, -1)[values.codes], levels)


def convert_declared_categories(column: pd.Series) -> pd.Categorical:
    """Keep the levels and their order, which defines the positive class and the splits of an ordered type."""
    categorical = column.astype("category").array.remove_unused_categories()
    names = [f"{level:.15g}" if isinstance(level, float) else str(level) for level in categorical.categories]
    codes, levels = pd.factorize(pd.Index(names, dtype=str))
    return pd.Categorical.from_codes(np.append(codes, -1)[categorical.codes], levels, categorical.ordered)


def _merge_variants(texts: pd.Series, values: DistinctValues, notes: list[str]) -> pd.Series:
    """Replace spellings that differ in case or a final full stop with the most frequent one."""
    cased_keys = texts.str.normalize("NFKC").str.replace(r"(\pL)\.$", r"\1", regex=True)
    keys = cased_keys.str.casefold()
    if keys.is_unique:
        return texts
    is_case_sensitive = _find_case_sensitive(cased_keys, keys)
    _note_case_variants(cased_keys[is_case_sensitive], keys[is_case_sensitive], values.name, notes)
    keys = keys.mask(is_case_sensitive, cased_keys)

    spellings = pd.DataFrame({"text": texts, "key": keys, "row_count": values.row_counts[texts.index]})
    totals = spellings.groupby(["key", "text"], as_index=False)["row_count"].sum()
    ranked = totals.sort_values(["row_count", "text"], ascending=[False, True])
    merged = keys.map(ranked.drop_duplicates("key").set_index("key")["text"])

    is_changed = merged != texts
    replacements = sorted(set(zip(texts[is_changed], merged[is_changed], strict=True)))
    if replacements:
        phrases = [
            f"{quote_value(old)} into {quote_value(new)}" for old, new in replacements[:_MAX_LISTED_COUNT]
        ]
        if len(replacements) > _MAX_LISTED_COUNT:
            phrases.append(f"{len(replacements) - _MAX_LISTED_COUNT:,} more")
        notes.append(f"In “{values.name}”, merged {join_with_conjunction(phrases)}.")
    return merged


def _find_case_sensitive(cased_keys: pd.Series, keys: pd.Series) -> pd.Series:
    """Case carries no meaning in words and yes/no flags, but it does in codes such as AA, Aa and AaBb."""
    distinct_keys = set(keys.unique())
    is_flag_column = distinct_keys in _FLAG_SETS
    is_short_code = keys.str.fullmatch(_SHORT_CODE) & (keys != "no") & (not is_flag_column)
    has_irregular_spelling = keys.isin(keys[~cased_keys.str.fullmatch(_REGULAR_CASE)])
    return is_short_code | has_irregular_spelling


def _note_case_variants(cased_keys: pd.Series, keys: pd.Series, column_name: str, notes: list[str]) -> None:
    cased_keys = cased_keys.drop_duplicates()
    keys = keys[cased_keys.index]
    if keys.duplicated().any():
        variants = sorted(cased_keys[keys == keys[keys.duplicated()].iloc[0]])[:_MAX_LISTED_COUNT]
        notes.append(
            f"In “{column_name}”, {join_with_conjunction(list(map(quote_value, variants)))} "
            "are different categories."
        )

"""Durations and times of day: 1:02:03, 2 days 01:00:00, 12:30."""

import pandas as pd

_DURATION = (
    r"(?:(?P<days>-?\d+) days?,? \+?)?(?P<sign>-)?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d))?(?P<fraction>\.\d+)?(?: ?(?P<meridiem>[AaPp])[Mm])?"
)


def find_durations(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(_DURATION)


def parse_durations(texts: pd.Series, column_name: str, notes: list[str]) -> pd.Series:
    """Return seconds. If no value has three fields, the unit is that of the second field."""
    fields = texts.str.extract(f"^{_DURATION}$").replace("", None)
    numbers = fields[["days", "hours", "minutes", "seconds", "fraction"]].astype(float).fillna(0)
    is_twelve_hour = fields["meridiem"].notna()
    is_afternoon = fields["meridiem"].isin(["P", "p"])
    hours = numbers["hours"].mask(is_twelve_hour, numbers["hours"] % 12 + 12 * is_afternoon)
    leading_fields = 60 * hours + numbers["minutes"]

    # Beside h:mm:ss, two fields are m:ss, as in race times.
    has_hours = fields["seconds"].notna() | fields["days"].notna() | is_twelve_hour
    magnitudes = (
        leading_fields.mask(has_hours, 60 * leading_fields + numbers["seconds"]) + numbers["fraction"]
    )
    values = 86_400 * numbers["days"] + magnitudes.mask(fields["sign"].notna(), -magnitudes)
    example_index = has_hours.idxmin()
    if has_hours.all():
        notes.append(format_seconds_note(column_name))
    else:
        notes.append(f"In “{column_name}”, {texts[example_index]} is read as {values[example_index]:.10g}.")
    return values


def format_seconds_note(column_name: str) -> str:
    return f"“{column_name}” is measured in seconds."

"""Generators of synthetic data frames with `size` rows, whose last column is the target.

Unless a docstring says otherwise, `noise` is the standard deviation of additive Gaussian noise.
"""

import numpy as np
import pandas as pd
lazy from sklearn import datasets as sklearn_datasets


def make_sine(size: int = 300, noise: float = 0.2, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 6, size)
    return pd.DataFrame({"x": x, "y": np.sin(1.5 * x) + 0.3 * x + rng.normal(0, noise, size)})


def make_quadratic(size: int = 200, noise: float = 0.025, seed: int = 42) -> pd.DataFrame:
    rng = np.random.RandomState(seed)
    x = rng.rand(size) - 0.5
    return pd.DataFrame({"x": x, "y": x**2 + noise * rng.randn(size)})


def make_line(size: int = 200, noise: float = 0.0, seed: int = 0) -> pd.DataFrame:
    x = np.linspace(0, 10, size)
    return pd.DataFrame({"x": x, "y": 3 * x + 5 + np.random.default_rng(seed).normal(0, noise, size)})


def make_hills(size: int = 400, noise: float = 0.1, seed: int = 0) -> pd.DataFrame:
    """A positive and a negative Gaussian peak over two features."""
    rng = np.random.default_rng(seed)
    east, north = rng.uniform(-3, 3, (2, size))
    squared_peak_distance = (east - 1) ** 2 + (north - 1) ** 2
    squared_trough_distance = (east + 1.5) ** 2 + (north + 1) ** 2
    height = 2 * np.exp(-squared_peak_distance / 2) - 2 * np.exp(-squared_trough_distance / 2)
    return pd.DataFrame({"east": east, "north": north, "height": height + rng.normal(0, noise, size)})


def make_dose(size: int = 120, noise: float = 0.6, seed: int = 0) -> pd.DataFrame:
    """A treatment that is effective only for doses between 3 and 7."""
    rng = np.random.default_rng(seed)
    amount = rng.uniform(0, 10, size).round(1)
    is_effective = np.abs(amount + rng.normal(0, noise, size) - 5) < 2
    return pd.DataFrame({"dose": amount, "outcome": np.where(is_effective, "works", "fails")})


def make_moons(size: int = 150, noise: float = 0.2, seed: int = 42) -> pd.DataFrame:
    X, y = sklearn_datasets.make_moons(size, noise=noise, random_state=seed)
    return pd.DataFrame({"x₁": X[:, 0], "x₂": X[:, 1], "moon": np.where(y, "moon B", "moon A")})


def make_xor(size: int = 200, noise: float = 0.0, seed: int = 0) -> pd.DataFrame:
    """`noise` is the probability that a label is flipped."""
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(-1, 1, (2, size))
    is_positive = (a * b > 0) ^ (rng.random(size) < noise)
    return pd.DataFrame({"a": a, "b": b, "sign of a × b": np.where(is_positive, "positive", "negative")})


def make_interaction(size: int = 3_000, noise: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """`noise` is the probability that a label is flipped."""
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(-3, 3, (2, size))
    y = (((a > 0) & (b > 0)) | ((a < -1.5) & (b < -1.5))) ^ (rng.uniform(size=size) < noise)
    return pd.DataFrame({"a": a, "b": b, "y": np.where(y, "yes", "no")})


def make_noise(size: int = 2_000, noise: float = 1.2, seed: int = 0) -> pd.DataFrame:
    """One weakly informative feature, and two that are independent of the target."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, size)
    columns = {
        "signal": y + rng.normal(0, noise, size),
        "coin": rng.integers(0, 2, size),
        "id": rng.permutation(size),
    }
    return pd.DataFrame(columns | {"y": np.where(y, "yes", "no")})


def make_gaps(size: int = 600, noise: float = 0.5, seed: int = 0) -> pd.DataFrame:
    """Loans, for which a missing income, a low income and four of the eight trades predict a default.

    `noise` is the scale of the logistic noise in the log-odds.
    """
    rng = np.random.default_rng(seed)
    trades = np.array(["baker", "builder", "driver", "farmer", "nurse", "painter", "teacher", "welder"])
    trade = rng.integers(0, 8, size)
    income = rng.normal(50, 12, size).round()
    is_missing = rng.random(size) < 0.25
    income_effect = np.where(is_missing, 2.2, 0.4 * np.maximum(0, 42 - income))
    log_odds = -1.9 + income_effect + 1.6 * (trade % 2) + rng.logistic(0, noise, size)
    loan = np.where(log_odds > 0, "defaulted", "repaid")
    return pd.DataFrame(
        {"income": np.where(is_missing, np.nan, income), "trade": trades[trade], "loan": loan}
    )


def make_churn(
    size: int = 3_000, noise: float = 1.0, seed: int = 0, interaction_strength: float = 0.0
) -> pd.DataFrame:
    """Telephone customers, whose churn follows a logistic model with logistic noise of scale `noise`.

    `interaction_strength` is the extra log-odds per month of tenure for customers with dependents.
    """
    rng = np.random.default_rng(seed)
    contract = rng.choice(3, size, p=[0.55, 0.25, 0.2])
    tenure = np.ceil(rng.gamma(2, np.array([8, 13, 20])[contract])).clip(1, 72)
    service = rng.choice(3, size, p=[0.44, 0.34, 0.22])
    monthly = rng.normal(np.array([82, 56, 22])[service], np.array([12, 10, 4])[service]).round(2)
    total = (tenure * monthly * rng.normal(1, 0.03, size)).round(2)
    calls = rng.poisson(1.2, size)
    payment = rng.choice(4, size, p=[0.34, 0.22, 0.22, 0.22])
    dependents = rng.random(size) < 0.3
    log_odds = -2.8 + np.array([1.55, 0, -0.85])[contract] - 0.055 * tenure + 0.021 * monthly
    log_odds += 0.3 * calls + 0.42 * (payment == 0) - 0.25 * dependents
    log_odds += interaction_strength * dependents * (tenure - 20)
    churned = log_odds + rng.logistic(0, noise, size) > 0
    missing_column = np.where(rng.random(size) < 0.06, rng.integers(0, 3, size), -1)
    payment_methods = np.array(["electronic check", "mailed check", "bank transfer", "card"])
    return pd.DataFrame(
        {
            "contract": np.array(["month-to-month", "one year", "two year"])[contract],
            "tenure_months": np.where(missing_column == 0, np.nan, tenure),
            "internet_service": np.array(["fibre", "DSL", "none"])[service],
            "monthly_charges": np.where(missing_column == 1, np.nan, monthly),
            "total_charges": np.where(missing_column == 2, np.nan, total),
            "support_calls": calls,
            "payment_method": payment_methods[payment],
            "has_dependents": np.where(dependents, "yes", "no"),
            "churned": pd.Categorical.from_codes(churned.astype(int), ["stayed", "churned"]),
        }
    )

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def gain_ratio_frame():
    """`even` has the highest gain, `lopsided` the highest eligible ratio, and `noise` lowers the average."""
    indices = np.arange(40)
    columns = {
        "even": np.isin(indices, [*range(17), 20, 21, 22]),
        "lopsided": indices < 11,
        "noise": indices % 2,
    }
    return pd.DataFrame(columns).astype(float).assign(y=np.where(indices < 20, "a", "b"))

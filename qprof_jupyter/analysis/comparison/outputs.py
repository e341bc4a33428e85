"""How far two models' outputs differ on the same inputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def output_differences(a: Mapping[str, Any], b: Mapping[str, Any]) -> pd.DataFrame:
    """Outputs pair by name, or by position where no name is shared. Unlike shapes leave the figures missing."""
    pairs = [(name, name) for name in a if name in b] or list(zip(a, b, strict=False))
    rows = [(name, a[name].shape == b[other].shape, *_figures(a[name], b[other])) for name, other in pairs]
    return pd.DataFrame(rows, columns=["output", "same_shape", "max_error", "relative_error", "cosine"])


def _figures(a: Any, b: Any) -> tuple[float, float, float]:
    if a.shape != b.shape or not a.size:
        return np.nan, np.nan, np.nan
    x, y = a.astype(np.float64).ravel(), b.astype(np.float64).ravel()
    with np.errstate(all="ignore"):
        agree = (x == y) | (np.isnan(x) & np.isnan(y))
        error = np.nan_to_num(np.where(agree, 0, np.abs(x - y)), nan=np.inf, posinf=np.inf).max()
        if error == 0:
            return 0.0, 0.0, 1.0
        return error, error / np.abs(x).max(), float(x @ y / np.linalg.norm(x) / np.linalg.norm(y))

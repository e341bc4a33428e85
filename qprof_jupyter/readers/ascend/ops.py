"""Group tasks into ops, and describe each."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qprof_jupyter.core.categories import first_rows, number_rows
from qprof_jupyter.core.labels import numbered
from qprof_jupyter.readers.ascend.tasks import AI_CPU

# A kernel's name is often shared by many layers, which their shapes tell apart. Past this many shapes it is rather one
# layer whose input grows.
MAX_SHAPES = 64
_IDENTITY = ["name", "op_type", "core"]
_INSERTED = r"trans_(?:TransData|Cast|Transpose)"
_TYPE_IN_NAME = re.compile(r"aclnn\w+_([A-Za-z0-9]+)|trans_([A-Za-z]+)_\d+|.*/([A-Za-z0-9]+)-op\d+")
_DTYPES = {"bf16": "bfloat16"}


def group_tasks(tasks: pd.DataFrame) -> tuple[NDArray[Any], pd.DataFrame]:
    """From the labels of each group of tasks: the number of its op, and a row for each op in that order."""
    kernel = number_rows(tasks, _IDENTITY)
    variant = number_rows(tasks, [*_IDENTITY, "input_shapes", "input_data_types"])
    shapes = np.bincount(kernel[first_rows(variant)])
    varies = (shapes > MAX_SHAPES)[kernel]
    op = pd.factorize(np.where(varies, -1 - kernel, variant))[0]

    rows = first_rows(op)
    first = tasks.iloc[rows].reset_index(drop=True)
    ops = first[[*_IDENTITY, "op_state", "input_formats", "output_formats"]].astype("str")
    blocks = pd.to_numeric(first["blocks"].astype("str"), errors="coerce").astype(float)
    ops["blocks"] = blocks.where((blocks > 0) & ~varies[rows])
    for side in ("input", "output"):
        pairs = zip(first[f"{side}_shapes"], first[f"{side}_data_types"], strict=True)
        ops[f"{side}_shapes"] = pd.Series([_tensors(*pair) for pair in pairs], dtype="str").mask(varies[rows])
    ops["op_type"] = ops["op_type"].fillna(ops["name"].map(_type_in_name).astype("str"))
    return op, describe_ops(ops.loc[:, ops.notna().any() | ops.columns.isin(_IDENTITY)])


def describe_ops(ops: pd.DataFrame) -> pd.DataFrame:
    """Complete rows that have `name`, `op_type` and `core`. The AI CPU does not run on the AI Core's clock."""
    return ops.assign(
        op=numbered(ops["name"].tolist()),
        device="NPU",
        inserted=ops["name"].str.match(_INSERTED),
        share_basis="time",
        time_basis="measured",
        cycles_basis=pd.Series("derived", index=ops.index).mask(ops["core"] == AI_CPU),
    )


def fallbacks_of(ops: pd.DataFrame) -> pd.DataFrame:
    slow = ops[ops["core"] == AI_CPU]
    reason = "Ran on the AI CPU, the NPU's Arm core: no AI Core kernel was chosen for this op and data type."
    return pd.DataFrame({"node": slow["op"], "op_type": slow["op_type"], "reason": reason, "stage": "refused"})


def _type_in_name(name: str) -> str | None:
    match = _TYPE_IN_NAME.fullmatch(name)
    return match[match.lastindex] if match and match.lastindex else None


def _tensors(shapes: object, dtypes: object) -> str | None:
    """An empty shape is a scalar, or an absent optional input if its type is undefined."""
    if not isinstance(shapes, str) or not isinstance(dtypes, str):
        return None
    dims = shapes.strip('"').replace(" ", "").split(";")
    types = [dtype.strip().removeprefix("dt_") for dtype in dtypes.lower().split(";")]
    if len(dims) != len(types) or not re.fullmatch(r"[-\d,]*", "".join(dims)):
        return None
    pairs = zip(types, dims, strict=True)
    return " ".join(f"{_DTYPES.get(dtype, dtype)}[{shape}]" for dtype, shape in pairs if dtype != "undefined")

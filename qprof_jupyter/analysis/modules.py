"""Roll ops up the tree of the framework's modules."""

import pandas as pd

from qprof_jupyter.analysis.keys import KEYS
from qprof_jupyter.analysis.shares import ROLLED_UP, roll_up
from qprof_jupyter.core.names import ancestry
from qprof_jupyter.core.profile import Profile

TOP_LEVEL, INSERTED, UNKNOWN = "(top level)", "(inserted)", "(unknown)"
NOT_MODULES = (TOP_LEVEL, INSERTED, UNKNOWN)


def ops_or_nodes(ops: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    """What roll-ups add up: the ops and, for a model that never ran, its nodes."""
    parts = ops[[*ROLLED_UP, "op_type", "module", "inserted"]]
    static = profile.models.loc[profile.models["scope"] == "static", KEYS]
    if static.empty:
        return parts
    nodes = profile.nodes[["model", "op_type", "module", "macs"]].merge(static).assign(nested=False)
    return pd.concat([parts, nodes], ignore_index=True).astype(parts.dtypes)


def module_table(parts: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """One row per module and ancestor. Figures include the modules within, apart from `self_us`."""
    parts = parts[parts["model"].isin(parts.loc[parts["module"].notna(), "model"].unique())]
    own = module_labels(parts)
    pairs = [(module, ancestor) for module in own.unique() for ancestor in ancestry(module)]
    tree = pd.DataFrame(pairs, columns=["own", "module"], dtype="str")
    counted = parts[ROLLED_UP].assign(own=own).merge(tree, on="own")
    counted["self_us"] = counted["time_us"] * (counted["own"] == counted["module"])
    table = roll_up(counted, "module", models, also=["self_us"]).drop(columns="cumulative_share")
    parents = [module.rpartition(".")[0] or None for module in table["module"].tolist()]
    depths = [len(ancestry(module)) for module in table["module"].tolist()]
    table.insert(3, "parent", pd.Series(parents, dtype="str"))
    table.insert(4, "depth", pd.Series(depths, dtype="int64"))
    return table


def module_labels(ops: pd.DataFrame) -> "pd.Series[str]":
    """Each op's module, or the label that says why it has none."""
    return ops["module"].replace("", TOP_LEVEL).fillna(UNKNOWN).mask(ops["inserted"].fillna(False), INSERTED)

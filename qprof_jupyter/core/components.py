"""Which of some numbered things are joined, directly or through others."""

from collections.abc import Sequence

import numpy as np


def components(count: int, links: Sequence[tuple[int, int]]) -> list[int]:
    """For each number below `count`, a label that it shares with exactly those that it is joined to."""
    from scipy import sparse  # slow to import

    ends = np.array(links, np.intp).reshape(-1, 2)
    graph = sparse.coo_array((np.ones(len(ends), bool), (ends[:, 0], ends[:, 1])), shape=(count, count))
    return list(sparse.csgraph.connected_components(graph, directed=False)[1].tolist())

"""A QNN log has no op types. The converter's graph has, when one lies beside it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.core.profile import Profile
from qprof_jupyter.readers.source import Source, entries

MAX_CANDIDATES = 16
_NO_TYPES = "The log has no op types. Put the converter's _net.json for this model beside it."


def with_net_types(profile: Profile, source: Source) -> Profile:
    """A graph belongs to a model only if it has every named op, and no other such graph disagrees."""
    ops = profile.ops
    untyped = ops[ops["op_type"].isna() & ~ops["name"].str.fullmatch(r"OpId_\d+")]
    if untyped.empty:
        return profile
    nets = {path.name: _node_types(path) for path in _candidates(source.path.parent)}
    types, notes = ops["op_type"].copy(), []
    for _, names in untyped.groupby("model")["name"]:
        matches = {file: names.map(net) for file, net in nets.items() if set(names) <= net.keys()}
        if len({tuple(found) for found in matches.values()}) == 1:
            file, found = next(iter(matches.items()))
            types.loc[found.index] = found
            notes.append(f"Op types come from {file}.")
        else:
            notes.append(_NO_TYPES)
    return replace(profile, ops=ops.assign(op_type=types)).with_notes(*notes)


def _candidates(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.name.lower().endswith(("_net.json", "_net.json.gz"))][
        :MAX_CANDIDATES
    ]


def _node_types(path: Path) -> dict[str, str]:
    from qprof_jupyter.readers.qualcomm.net_graph import read_net_graph  # onnx is slow to import

    # A damaged neighbour must not keep the log from opening.
    with suppress(ProfileError, msgspec.DecodeError, ValueError, RecursionError), Source(path).open() as stream:
        graph, _ = read_net_graph(stream.read())
        return {node.name: node.op_type for node in graph.nodes}
    return {}

"""Sort the input shapes that a model was called with into a few regimes, such as a decoder's prefill and decode.

An axis is one dimension of one input. An axis that grows by one from call to call (a KV cache, a mask) is a single
regime however far it goes. Along the other axes, 0, 1 and "many" are different kinds of work, and so are sizes that
lie far apart.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from qprof_jupyter.core.shapes import Shape
from qprof_jupyter.core.tables import DEFAULT_WORKLOAD

MAX_WORKLOADS = 8
SIMILAR_SIZE = 1.5  # shapes within this ratio share a workload, unless each was clearly called on purpose

Signature = tuple[tuple[str, Shape], ...]  # each input's name and shape in one call
Axis = tuple[str, int]


@dataclass(frozen=True)
class Workload:
    name: str
    shapes: str
    signatures: tuple[Signature, ...]
    calls: int


def find_workloads(calls: Mapping[Signature, int], opening: Sequence[Signature]) -> list[Workload]:
    """Group signatures, given how often each was called and the first calls in order. Earliest seen comes first."""
    growing = _growing_axes(opening)
    by_form: dict[Signature, list[Signature]] = defaultdict(list)
    for signature in calls:
        by_form[_without_growth(signature, growing)].append(signature)
    form_calls = {form: sum(calls[signature] for signature in members) for form, members in by_form.items()}
    groups = [[signature for form in forms for signature in by_form[form]] for forms in _cluster(form_calls)]
    first_seen = {signature: index for index, signature in enumerate(calls)}
    groups.sort(key=lambda group: min(map(first_seen.__getitem__, group)))
    return [
        Workload(name, _describe(group), tuple(group), sum(calls[signature] for signature in group))
        for name, group in zip(_names(groups, growing), groups, strict=True)
    ]


def size(signature: Signature) -> int:
    return sum(math.prod(shape) for _, shape in signature)


def pattern(signature: Signature) -> Signature:
    """Reduce each dimension to 0, 1 or 2 for "many"."""
    return tuple((name, tuple(min(dim, 2) for dim in shape)) for name, shape in signature)


def _axes(signature: Signature) -> dict[Axis, int]:
    return {(name, index): dim for name, shape in signature for index, dim in enumerate(shape)}


def _growing_axes(opening: Sequence[Signature]) -> set[Axis]:
    steps: Counter[Axis] = Counter()
    changes = [(before, after) for before, after in pairwise(opening) if before != after]
    for before, after in changes:
        previous = _axes(before)
        steps.update(axis for axis, dim in _axes(after).items() if dim - 1 == previous.get(axis))
    if max(steps.values(), default=0) < 2:
        return set()
    return {axis for axis, count in steps.items() if 4 * count >= len(opening)}


def _without_growth(signature: Signature, growing: set[Axis]) -> Signature:
    return tuple(
        (name, tuple(min(dim, 1) if (name, index) in growing else dim for index, dim in enumerate(shape)))
        for name, shape in signature
    )


def _cluster(calls: Mapping[Signature, int]) -> list[list[Signature]]:
    if len(calls) <= MAX_WORKLOADS and min(calls.values(), default=0) > 1:
        return [[form] for form in calls]
    by_pattern: dict[Signature, list[Signature]] = defaultdict(list)
    for form in sorted(calls, key=size):
        by_pattern[pattern(form)].append(form)
    ratio = SIMILAR_SIZE
    while True:
        groups = [group for forms in by_pattern.values() for group in _bin_by_size(forms, ratio)]
        if len(groups) <= max(MAX_WORKLOADS, len(by_pattern)):
            break
        ratio *= SIMILAR_SIZE
    groups.sort(key=lambda group: -sum(calls[form] for form in group))
    rarest = [form for group in groups[MAX_WORKLOADS - 1 :] for form in group]
    return groups[: MAX_WORKLOADS - 1] + ([rarest] if rarest else [])


def _bin_by_size(ascending: list[Signature], ratio: float) -> list[list[Signature]]:
    bins: list[list[Signature]] = []
    limit = -1.0
    for form in ascending:
        if size(form) > limit:
            bins.append([])
            limit = size(form) * ratio
        bins[-1].append(form)
    return bins


def _ranges(group: Sequence[Signature]) -> dict[str, str]:
    """Each input's shape as text, with a range where a dimension varies: `1×8–40`."""
    shapes: dict[str, list[Shape]] = defaultdict(list)
    for signature in group:
        for name, shape in signature:
            shapes[name].append(shape)
    return {name: "×".join(map(_span, zip(*seen, strict=False))) or "scalar" for name, seen in shapes.items()}


def _span(dims: Sequence[int]) -> str:
    low, high = min(dims), max(dims)
    return str(low) if low == high else f"{low}–{high}"


def _describe(group: Sequence[Signature]) -> str:
    names_by_shape: dict[str, list[str]] = defaultdict(list)
    for name, shape in _ranges(group).items():
        names_by_shape[shape].append(name)
    return "; ".join(
        f"{', '.join(names) if len(names) <= 3 else f'{names[0]} and {len(names) - 1} more'} {shape}"
        for shape, names in names_by_shape.items()
    )


def _names(groups: list[list[Signature]], growing: set[Axis]) -> list[str]:
    if len(groups) == 1:
        return [DEFAULT_WORKLOAD]
    ranges = [_ranges(group) for group in groups]
    inputs = dict.fromkeys(name for shapes in ranges for name in shapes)
    telling = max(inputs, key=lambda name: (len({shapes.get(name) for shapes in ranges}), "mask" not in name))
    by_shape = [f"{telling} {shapes.get(telling, 'absent')}" for shapes in ranges]
    stages = [_decoder_stage(group, growing) for group in groups]
    if growing and len(set(stages)) == 2:
        names = [
            stage if stages.count(stage) == 1 else f"{stage} {text}"
            for stage, text in zip(stages, by_shape, strict=True)
        ]
    else:
        names = by_shape
    return [name if names.count(name) == 1 else f"{name} ({index + 1})" for index, name in enumerate(names)]


def _decoder_stage(group: list[Signature], growing: set[Axis]) -> str:
    """A call with an empty cache is a prefill."""
    dims = _axes(group[0])
    return "prefill" if any(dims.get(axis, 0) == 0 for axis in growing) else "decode"


def shapes_vary(shapes: object) -> bool:
    """Whether a workload's `shapes` give some dimension as a range."""
    return "–" in str(shapes)

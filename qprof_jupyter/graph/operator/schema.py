"""What an operator takes, as the installed runtime defines it. ONNX's own list lacks the runtime's operators."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

from qprof_jupyter.core.errors import ProfileError

DOMAINS = ("", "com.microsoft", "ai.onnx.ml")
USUAL_OPSET = 21  # recent, and known to the accelerators' providers
_OPSETS = {"": (USUAL_OPSET, 22, 23, 24, *range(20, 6, -1)), "com.microsoft": (1,), "ai.onnx.ml": (3,)}


class Formal(NamedTuple):
    name: str
    option: str  # Single, Optional or Variadic
    types: frozenset[str]  # ONNX's names in lower case
    variable: str  # formals that share it have one type

    def __str__(self) -> str:
        mark = {"Optional": " (optional)", "Variadic": " (one or more)"}.get(self.option, "")
        return f"{self.name}{mark}: {', '.join(sorted(self.types)) or 'not a tensor'}"


@dataclass(frozen=True)
class Schema:
    op_type: str
    domain: str
    opset: int
    inputs: list[Formal]
    outputs: list[Formal]
    least_outputs: int
    attributes: dict[str, str]  # each one's kind: int, ints, float, ...
    required: list[str]

    def error(self, fault: str) -> ProfileError:
        attributes = [
            f"{name} ({kind}{', required' * (name in self.required)})" for name, kind in sorted(self.attributes.items())
        ]
        lines = [
            fault,
            f"{self.op_type} ({self.domain or 'ai.onnx'}, opset {self.opset}) takes the inputs:",
            *(f"  {formal}" for formal in self.inputs),
            f"Its attributes: {', '.join(attributes) or 'none'}.",
        ]
        return ProfileError("\n".join(lines))


def find_schema(op_type: str, domain: str | None, attributes: Collection[str]) -> Schema:
    """The first version that has all these attributes, since some (`axes`) became inputs later."""
    if domain not in (None, "ai.onnx", *DOMAINS):
        raise ProfileError(f"Unknown domain {domain!r}. Choose one of: ai.onnx, {', '.join(DOMAINS[1:])}.")
    domains = DOMAINS if domain is None else ("" if domain == "ai.onnx" else domain,)
    versions = [schema for own in domains for schema in _versions(str(op_type), own)]
    if not versions:
        known = [name for own, name in _definitions() if own in domains]
        raise ProfileError(f"There is no operator {op_type!r}. {suggestion(str(op_type), known, 'Check its name.')}")
    return next((schema for schema in versions if set(attributes) <= set(schema.attributes)), versions[0])


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    spelt = {other.lower(): other for other in known}
    near = difflib.get_close_matches(name.lower(), spelt) or [other for other in spelt if name.lower() in other][:3]
    return f"Did you mean {' or '.join(repr(spelt[other]) for other in near)}?" if near else otherwise


@cache
def _definitions() -> dict[tuple[str, str], list[Any]]:
    definitions = defaultdict(list)
    for definition in sorted(get_all_operator_schema(), key=lambda found: -found.since_version):
        definitions[definition.domain, definition.name].append(definition)
    return dict(definitions)


def _versions(op_type: str, domain: str) -> Iterable[Schema]:
    for opset in _OPSETS[domain]:
        found = next((each for each in _definitions().get((domain, op_type), []) if each.since_version <= opset), None)
        if found and not found.deprecated:
            yield Schema(
                op_type,
                domain,
                opset,
                list(map(_formal, found.inputs)),
                list(map(_formal, found.outputs)),
                max(found.min_output, 1),
                {name: attribute.type.name.lower() for name, attribute in found.attributes.items()},
                [name for name, attribute in found.attributes.items() if attribute.required],
            )


def _formal(formal: Any) -> Formal:
    types = frozenset(name[len("tensor(") : -1] for name in formal.types if name.startswith("tensor("))
    return Formal(formal.name, formal.option.name, types, formal.typeStr)

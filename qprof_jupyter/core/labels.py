"""Tell apart ops, nodes or models that have the same name."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence


class Numbering:
    """Hands out each label once, and after that with the lowest free number from 2."""

    def __init__(self, reserved: Iterable[str], pattern: str) -> None:
        self._taken, self._pattern = set(reserved), pattern
        self._repeats: Counter[str] = Counter()

    def claim(self, stem: str) -> str:
        label = stem
        while label in self._taken:
            self._repeats[stem] += 1
            label = self._pattern.format(stem, self._repeats[stem] + 1)
        self._taken.add(label)
        return label


def numbered(names: Sequence[str]) -> list[str]:
    """`a`, `a #2`, `b` for `a`, `a`, `b`. A name that is unique stays as it is."""
    uses = Counter(names)
    numbering = Numbering((name for name in uses if uses[name] == 1), "{} #{}")
    return [name if uses[name] == 1 else numbering.claim(name) for name in names]


class NestedLabels:
    """For what may be held by an If, Loop or Scan: a repeated name gets its holder where that differs, and a number."""

    def __init__(self, names_and_holders: Sequence[tuple[str, Hashable]]) -> None:
        self._uses = Counter(name for name, _ in names_and_holders)
        self._holders = Counter(name for name, _ in set(names_and_holders))
        self._numbering = Numbering((name for name in self._uses if self._uses[name] == 1), "{} ({})")

    def claim(self, name: str, holder_label: str | None) -> str:
        if self._uses[name] == 1:
            return name
        is_qualified = holder_label and self._holders[name] > 1
        return self._numbering.claim(f"{holder_label}/{name.removeprefix('/')}" if is_qualified else name)

    def stand_in(self, name: str) -> str:
        """For something unnamed. It gives way to any real name."""
        return self._numbering.claim(name)

"""The least that an op must read and write."""

import re
from functools import cache

VIEWS = frozenset({"Reshape", "Squeeze", "Unsqueeze", "Flatten", "Identity"})
_CONTROL_FLOW = frozenset({"If", "Loop", "Scan", "SequenceMap"})
_READ_NOTHING = frozenset({"Shape", "Size"})
_SELECTIONS = frozenset({"Gather", "GatherElements", "GatherND", "GatherBlockQuantized", "Slice"})
_BITS = {"bool": 8, "float": 32, "double": 64}


@cache
def element_bits(dtype: str) -> int | None:
    sized = re.match(r"(?:u?int|b?float|complex)(\d+)", dtype)
    return int(sized[1]) if sized else _BITS.get(dtype)


def bytes_moved(op_type: str, activation_bytes: int, weight_bytes: int, output_bytes: int) -> tuple[int, int]:
    """The total, and the part of it that is read from constants."""
    if op_type in VIEWS or op_type in _CONTROL_FLOW:
        return 0, 0
    if op_type in _READ_NOTHING:
        return output_bytes, 0
    if op_type in _SELECTIONS:
        read = min(output_bytes, activation_bytes + weight_bytes)
        is_table_lookup = weight_bytes > activation_bytes
        return read + output_bytes, min(read, weight_bytes) if is_table_lookup else 0
    return activation_bytes + weight_bytes + output_bytes, weight_bytes

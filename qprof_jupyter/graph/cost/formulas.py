"""MACs by family of op, counted as PyTorch's FlopCounterMode does: padding and masked scores count, bias does not.

A formula raises LookupError where a shape or an attribute that it needs is missing.
"""

from collections.abc import Mapping
from itertools import zip_longest
from math import prod
from typing import NamedTuple

from qprof_jupyter.core.shapes import Shape
from qprof_jupyter.graph.structure import Node


class Operands(NamedTuple):
    node: Node
    shapes: Mapping[str, Shape]

    def has(self, position: int) -> bool:
        return position < len(self.node.inputs) and bool(self.node.inputs[position])

    def input(self, position: int) -> Shape:
        return self.shapes[self.node.inputs[position]]

    def input_if_known(self, position: int) -> Shape | None:
        return self.shapes.get(self.node.inputs[position])

    def output_if_known(self, position: int = 0) -> Shape | None:
        return self.shapes.get(self.node.outputs[position]) if position < len(self.node.outputs) else None

    def output(self) -> Shape:
        return self.shapes[self.node.outputs[0]]

    def flag(self, name: str) -> bool:
        return bool(self.node.attributes.get(name))

    def number(self, name: str) -> int:
        return int(self.node.attributes[name])


def conv(op: Operands, weight_at: int = 1) -> int:
    weight, output = op.input(weight_at), op.output_if_known()
    if output is not None:
        return prod(output) * prod(weight[1:])
    image, attributes = op.input(0), op.node.attributes
    is_nhwc = op.node.op_type.startswith("Nhwc") or op.node.domain.endswith("nhwc") or op.flag("channels_last")
    sizes = image[1:-1] if is_nhwc else image[2:]
    kernel = attributes.get("kernel_shape") or (weight[1:-1] if op.node.op_type == "NhwcConv" else weight[2:])
    strides, reaches, pads = _window(op, kernel)
    if attributes.get("auto_pad", "").startswith("SAME"):
        positions = [-(-size // stride) for size, stride in zip(sizes, strides, strict=True)]
    else:
        axes = zip(sizes, strides, reaches, pads, strict=True)
        positions = [max((size + pad - reach) // stride + 1, 0) for size, stride, reach, pad in axes]
    return image[0] * prod(positions) * prod(weight)


def conv_transpose(op: Operands, weight_at: int = 1) -> int:
    """Each input element meets every weight of its channel."""
    weight, image, attributes = op.input(weight_at), op.input_if_known(0), op.node.attributes
    if image is not None:
        return prod(image) * prod(weight[1:])
    has_plain_padding = "output_shape" not in attributes and not attributes.get("auto_pad", "").startswith("SAME")
    if op.node.domain or not has_plain_padding:
        raise LookupError("the output does not determine the input")
    batch, _, *sizes = op.output()
    extras = attributes.get("output_padding") or [0] * len(sizes)
    axes = zip(sizes, extras, *_window(op, weight[2:]), strict=True)
    positions = [(size - extra + pad - reach) // stride + 1 for size, extra, stride, reach, pad in axes]
    return batch * int(prod(positions)) * prod(weight)


def _window(op: Operands, kernel: Shape) -> tuple[list[int], list[int], list[int]]:
    """Per axis: the stride, the extent of the dilated kernel, and the padding of both ends together."""
    attributes, rank = op.node.attributes, len(kernel)
    dilations = attributes.get("dilations") or [1] * rank
    pads = attributes.get("pads") or [0] * 2 * rank
    reaches = [(size - 1) * dilation + 1 for size, dilation in zip(kernel, dilations, strict=True)]
    return attributes.get("strides") or [1] * rank, reaches, [pads[axis] + pads[axis + rank] for axis in range(rank)]


def matmul(op: Operands, right_at: int = 1) -> int:
    """Also Gemm, which is the same product on two axes."""
    left, right = _oriented(op, op.input_if_known(0), "A"), _oriented(op, op.input_if_known(right_at), "B")
    if left and right:
        batch = [b if a == 1 else a for a, b in zip_longest(left[-3::-1], right[-3::-1], fillvalue=1)]
        return prod(batch) * prod(left[-2:]) * (right[-1] if len(right) > 1 else 1)
    if left or right:
        return prod(op.output()) * (left[-1] if left else right[-2:][0])
    raise LookupError("neither operand has a shape")


def _oriented(op: Operands, shape: Shape | None, side: str) -> Shape:
    if shape is None or len(shape) < 2:
        return shape or ()
    if op.flag(f"transBatch{side}"):
        shape = (*shape[1:-1], shape[0], shape[-1])
    return (*shape[:-2], shape[-1], shape[-2]) if op.flag(f"trans{side}") else shape


def packed_matmul(op: Operands) -> int:
    """The weight is a blob, so attributes give its size."""
    rows = op.input_if_known(0) or op.output()
    return prod(rows[:-1]) * op.number("K") * op.number("N")


def einsum(op: Operands) -> int:
    """Operands are contracted in pairs, from the left. A pair that shares no summed axis is element-wise work."""
    if len(op.node.inputs) < 2:
        return 0
    written, arrow, result = op.node.attributes["equation"].replace(" ", "").partition("->")
    terms = written.split(",")
    if len(terms) != len(op.node.inputs):
        raise LookupError("the equation is not known")
    if not arrow:
        result = "..." + "".join(letter for letter in written if letter.isalpha() and written.count(letter) == 1)
    operands = [_einsum_axes(term, op.input(position)) for position, term in enumerate(terms)]
    sizes = {axis: size for axes in operands for axis, size in axes.items()}
    kept = {axis for axis in sizes if axis[0] in result}
    total, left = 0, set(operands[0])
    for position, right in enumerate(operands[1:], start=1):
        needed = kept.union(*operands[position + 1 :])
        summed = left.intersection(right) - needed
        left = left.union(right) & needed
        if summed:
            total += prod(sizes[axis] for axis in left | summed)
    return total


def _einsum_axes(term: str, shape: Shape) -> dict[str, int]:
    """Axes of size 1 broadcast, so they are left out. Those under an ellipsis are numbered from the right."""
    before, _, after = term.partition("...")
    hidden = [f".{number}" for number in range(len(shape) - len(before) - len(after), 0, -1)]
    return {axis: size for axis, size in zip([*before, *hidden, *after], shape, strict=True) if size != 1}


def recurrent(op: Operands) -> int:
    """Every step of every sequence meets each weight once. The weights hold all gates and directions."""
    sequence = op.input_if_known(0)
    if sequence is not None:
        steps = prod(sequence[:2])
    else:
        output = op.output()
        steps = output[0] * output[1 if op.flag("layout") else 2]
    return steps * (prod(op.input(1)) + prod(op.input(2)))


def linear_regressor(op: Operands) -> int:
    return prod(op.input(0)) * int(op.node.attributes.get("targets", 1))


def linear_classifier(op: Operands) -> int:
    """Two classes may share one row of coefficients or have one each, and the coefficients are not read."""
    attributes = op.node.attributes
    labels = attributes.get("classlabels_ints") or attributes.get("classlabels_strings")
    classes = len(labels) if isinstance(labels, list) else op.shapes[op.node.outputs[1]][-1]
    if classes <= 2:
        raise LookupError("the number of rows is not known")
    return prod(op.input(0)) * classes

"""Cut the nodes behind one op out of their model, with their weights and the shapes that ran.

Activations get random values. Indices, shapes and other tensors whose values steer an op are computed instead, by
running the part of the model that leads to them.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper

from qprof_jupyter.core.errors import ProfileError
from qprof_jupyter.graph.operator.record import Array, Operator, fed_inputs, numpy_type, random_values
from qprof_jupyter.graph.operator.stored import read_stored
from qprof_jupyter.graph.shapes import MAX_FOLLOWED_VALUES, Type
from qprof_jupyter.graph.structure import Graph, Node
from qprof_jupyter.graph.weightless import ModelData

_STEERING_TYPES = ("int32", "int64", "bool")
_SHAPE_INPUTS = {"Reshape": 1, "Expand": 1, "ConstantOfShape": 0, "Resize": 3}  # the output's shape serves for these


@dataclass
class Lifter:
    data: ModelData
    graph: Graph
    types: Mapping[str, Type]  # as they ran
    constants: Collection[str]
    fates: Mapping[str, str]  # by node
    inputs: Mapping[str, Array]  # plausible values for the model's own
    run: Callable[[Operator], list[Array]]
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def lift(self, name: str, sources: Collection[str]) -> Operator:
        nodes = self._connected([node for node in self.graph.nodes if node.label in sources])
        read = dict.fromkeys(tensor for node in nodes for tensor in _reads(node))
        made = {tensor for node in nodes for tensor in node.outputs}
        last = [node for node in nodes if read.keys().isdisjoint(node.outputs)]
        outputs = [tensor for node in last for tensor in node.outputs if tensor]
        entering = [tensor for tensor in read if tensor not in made]
        values = {tensor: self._value(tensor, nodes) for tensor in entering if tensor not in self.constants}
        feed = {tensor: value for tensor, value in values.items() if not self._was_folded(tensor)} or values
        if not feed and entering:  # the runtime would fold it
            feed = {entering[0]: self._computed(entering[0])}
        model = self._model(name, outputs, feed, lambda tensor: tensor in values or tensor in feed)
        model.graph.initializer.extend(
            numpy_helper.from_array(value, tensor) for tensor, value in values.items() if tensor not in feed
        )
        return Operator(model, feed)

    def _connected(self, nodes: list[Node]) -> list[Node]:
        """With the nodes between them that the runtime removed, such as an Identity."""
        inside, passed = set(nodes), set[Node]()
        for node in self.graph.nodes:
            earlier = {self.graph.producers.get(tensor) for tensor in node.inputs}
            if self.fates.get(node.label) == "removed" and (earlier & inside or earlier & passed):
                passed.add(node)
        for node in reversed(self.graph.nodes):
            if node in inside:
                inside |= passed.intersection(self.graph.producers.get(tensor) for tensor in node.inputs)
        return [node for node in self.graph.nodes if node in inside]

    def _was_folded(self, tensor: str) -> bool:
        producer = self.graph.producers.get(tensor)
        return producer is not None and self.fates.get(producer.label) == "folded"

    def _value(self, tensor: str, readers: list[Node]) -> Array:
        for node in readers:
            at, shape = _SHAPE_INPUTS.get(node.op_type), self._type(node.outputs[0]).shape
            if at is not None and node.inputs[at : at + 1] == [tensor] and shape is not None:
                return np.array(shape, np.int64)
        if self._is_given(tensor):
            return self._generated(tensor)
        value, shape = self._computed(tensor), self._type(tensor).shape
        if shape is None or value.shape == shape:
            return value
        return np.zeros(shape, value.dtype)  # its size depends on the data, and 0 is a valid index into anything

    def _is_given(self, tensor: str) -> bool:
        known = self._type(tensor)
        if tensor in self.constants or tensor not in self.graph.producers:
            return tensor not in self.constants
        is_bulk = known.shape is not None and math.prod(known.shape) > MAX_FOLLOWED_VALUES
        return is_bulk and known.dtype not in (None, *_STEERING_TYPES)

    def _computed(self, tensor: str) -> Array:
        if tensor in self.graph.weights:
            return numpy_helper.to_array(self._model(tensor, [tensor], {}, self._is_given).graph.initializer[0])
        _, ends = self._upstream([tensor], self._is_given)
        feed = {end: self._generated(end) for end in ends if end not in self.graph.weights}
        return self.run(Operator(self._model("inputs", [tensor], feed, self._is_given), feed))[0]

    def _generated(self, tensor: str) -> Array:
        if tensor in self.inputs:
            return self.inputs[tensor]
        known = self._type(tensor)
        if known.dtype is None or known.shape is None:
            raise ProfileError(f"The shape of its input {tensor} was not recorded. Build it with qp.profile_op.")
        return random_values(numpy_type(known.dtype), known.shape, self.rng)

    def _type(self, tensor: str) -> Type:
        return self.types.get(tensor, Type(None, None))

    def _upstream(self, outputs: Iterable[str], stops: Callable[[str], bool]) -> tuple[list[Node], list[str]]:
        """The nodes that compute `outputs`, and the tensors that they start from."""
        nodes, ends, pending = set[Node](), dict[str, None](), list(outputs)
        while pending:
            tensor = pending.pop()
            producer = self.graph.producers.get(tensor)
            if producer is None or stops(tensor):
                ends[tensor] = None
            elif producer not in nodes:
                nodes.add(producer)
                pending += _reads(producer)
        return [node for node in self.graph.nodes if node in nodes], list(ends)

    def _model(
        self, name: str, outputs: list[str], feed: Mapping[str, Array], stops: Callable[[str], bool]
    ) -> onnx.ModelProto:
        nodes, ends = self._upstream(outputs, stops)
        made = {tensor for node in nodes for tensor in node.outputs if tensor}
        stored = read_stored(self.data, made | (set(ends) - set(feed)))
        # The call of an inlined function writes the same tensors as its last node, and so the type is in the key.
        protos = {(node.op_type, *node.output): node for node in (*self.graph.proto.graph.node, *stored.node)}
        graph = helper.make_graph(
            [protos[node.op_type, *node.outputs] for node in nodes],
            name,
            fed_inputs(feed),
            [onnx.ValueInfoProto(name=tensor) for tensor in outputs],
            stored.initializer,
        )
        for proto, node in zip(graph.node, nodes, strict=True):
            proto.name = node.label
            proto.output[:] = [f"{tensor}/unused" if tensor in feed else tensor for tensor in node.outputs]
        original = self.graph.proto
        ir_version = max(original.ir_version, 4)  # before that, weights had to be inputs too
        model = helper.make_model(graph, opset_imports=original.opset_import, ir_version=ir_version)
        _load_external(model, self.data)
        return model


def _reads(node: Node) -> list[str]:
    return [tensor for tensor in (*node.inputs, *node.captured) if tensor]


def _load_external(model: onnx.ModelProto, data: ModelData) -> None:
    try:
        external_data_helper.load_external_data_for_model(model, str(data.parent) if isinstance(data, Path) else ".")
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise ProfileError(f"Its weights cannot be read ({error}). Put their file beside the model.") from error

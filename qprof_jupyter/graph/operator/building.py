"""Build a model of one operator from its type, shapes, data types and attributes."""

import re
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from qprof_jupyter.core.families import family_of
from qprof_jupyter.graph.operator.record import MAX_BYTES, Array, Operator, fed_inputs, numpy_type, random_values
from qprof_jupyter.graph.operator.schema import USUAL_OPSET, Formal, Schema, find_schema

IR_VERSION = 10
_FLOATS = {"float", "float16", "double"}
_SUBSTITUTES = ("float", "uint8", "int64", "int32", "int8", "bool", "string")  # for an input that cannot take `dtype`
_WEIGHT_NAMES = re.compile(r"w|r|weights?|bias|gamma|beta|slope|(input_)?(mean|var)|.*(scales?|zero_points?|embedding)")
_WEIGHTED_FAMILIES = ("Convolution", "Normalization", "Recurrent", "Activation", "Matrix")
_PARAMETERS = {"shape", "axes", "axis", "starts", "ends", "steps", "pads", "repeats", "split", "sizes", "K", "depth"}


def build_operator(
    op_type: str,
    shapes: Sequence[Any],
    dtype: Any,
    attributes: Mapping[str, Any] | None,
    domain: str | None,
    constants: Collection[int | str] | None,
) -> Operator:
    """A model of one operator, and inputs for it. The arguments are those of `profile_op`."""
    attributes = {} if attributes is None else attributes
    schema = find_schema(op_type, domain, attributes if isinstance(attributes, Mapping) else ())
    if not isinstance(attributes, Mapping):
        raise schema.error('attributes must be a dict, such as {"axis": 1}.')
    formals = _formals(schema, shapes)
    names = [f"{formal.name}_{at}" if formal.option == "Variadic" else formal.name for at, formal in enumerate(formals)]
    types = _types(schema, formals, shapes, dtype)
    node = helper.make_node(op_type, [], [], op_type, domain=schema.domain)
    node.attribute.extend(_attributes(schema, attributes))
    values = _values(schema, dict(zip(names, zip(shapes, types, strict=True), strict=True)), attributes)
    held = _weights(schema, values) if constants is None else _chosen(schema, names, constants)
    held |= {name for name, given in zip(names, shapes, strict=True) if _is_array(given)}
    feed = {name: value for name, value in values.items() if name not in held} or dict([next(iter(values.items()))])
    weights = {name: value for name, value in values.items() if name not in feed}
    if sum(value.nbytes for value in weights.values()) > MAX_BYTES:
        raise schema.error("The constants need over 2 GB. Choose smaller shapes.")
    node.input.extend(name if name in values else "" for name in names)
    node.output.extend(f"output_{at}" for at in range(_output_count(schema, values, attributes)))
    graph = helper.make_graph(
        [node],
        op_type,
        fed_inputs(feed),
        [onnx.ValueInfoProto(name=name) for name in node.output],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    opsets = [helper.make_opsetid(*pair) for pair in ({"": USUAL_OPSET} | {schema.domain: schema.opset}).items()]
    return Operator(helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION), feed, schema)


def _is_array(given: Any) -> bool:
    return isinstance(given, np.ndarray | np.generic)


def _formals(schema: Schema, shapes: Any) -> list[Formal]:
    """The formal input that each given one fills."""
    if not isinstance(shapes, list | tuple) or all(given is None for given in shapes):
        raise schema.error("shapes must list the inputs, at least one, such as [(1, 64), (64, 10)].")
    for given in shapes:
        is_shape = isinstance(given, list | tuple) and all(isinstance(n, Integral) and int(n) >= 0 for n in given)
        if not (is_shape or given is None or _is_array(given)):
            raise schema.error(
                f"{given!r} is not an input. Give each as a shape such as (1, 64), a numpy array of values, or None."
            )
    repeated = [formal for formal in schema.inputs[-1:] if formal.option == "Variadic"]
    formals = schema.inputs + repeated * (len(shapes) - len(schema.inputs))
    if len(shapes) > len(formals):
        raise schema.error(f"{len(shapes)} inputs are too many for {schema.op_type}.")
    for at, formal in enumerate(formals):
        if formal.option != "Optional" and (at >= len(shapes) or shapes[at] is None):
            raise schema.error(f"{schema.op_type} also needs the input {formal.name}.")
    return formals[: len(shapes)]


def _types(schema: Schema, formals: list[Formal], shapes: Sequence[Any], dtype: Any) -> list[str]:
    if isinstance(dtype, list | tuple):
        if len(dtype) != len(formals):
            raise schema.error(f"dtype lists {len(dtype)} types for {len(formals)} inputs. Give one, or one for each.")
        types = [_type_name(schema, each) for each in dtype]
    else:
        wanted = _type_name(schema, dtype)
        is_taken = any(wanted in formal.types for formal in formals)
        if not is_taken and (wanted != "float" or any(formal.types & _FLOATS for formal in formals)):
            raise schema.error(f"{schema.op_type} does not take {dtype}.")
        types = [next((name for name in (wanted, *_SUBSTITUTES) if name in formal.types), wanted) for formal in formals]
    for formal, given, name in zip(formals, shapes, types, strict=True):
        if given is not None and not _is_array(given) and name not in formal.types:
            raise schema.error(f"The input {formal.name} cannot be {name}.")
    return types


def _type_name(schema: Schema, dtype: Any) -> str:
    if isinstance(dtype, str) and dtype.upper() in TensorProto.DataType.keys():  # noqa: SIM118 - it is no dict
        return dtype.lower()
    try:
        return str(TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(np.dtype(dtype or "float32"))).lower())
    except (TypeError, ValueError, KeyError) as error:
        raise schema.error(f"{dtype!r} is not a data type. Name one such as float32, float16 or int8.") from error


def _values(schema: Schema, inputs: Mapping[str, tuple[Any, str]], attributes: Mapping[str, Any]) -> dict[str, Array]:
    rng = np.random.default_rng(0)
    values: dict[str, Array] = {}
    for name, (given, type_name) in inputs.items():
        if given is None:
            continue
        if _is_array(given):
            values[name] = np.asarray(given, order="C")
        elif (name in _PARAMETERS and type_name.startswith("int")) or (schema.op_type, name) == ("Resize", "scales"):
            raise schema.error(f"The values of {name} matter. Give them as an array, such as np.array({list(given)}).")
        elif name == "indices" and values:
            rows = _indexed_rows(schema, next(iter(values.values())).shape, attributes)
            values[name] = np.asarray(rng.integers(0, rows, given), numpy_type(type_name))
        else:
            values[name] = random_values(numpy_type(type_name), given, rng)
    return values


def _indexed_rows(schema: Schema, shape: tuple[int, ...], attributes: Mapping[str, Any]) -> int:
    axis = attributes.get("axis", 0)
    has_axis = "axis" in schema.attributes and -len(shape) <= axis < len(shape)
    return max(int(shape[axis] if has_axis else min(shape, default=1)), 1)


def _weights(schema: Schema, values: Mapping[str, Array]) -> set[str]:
    """The inputs that a real model stores. The runtime packs those ahead of time, which changes the speed."""
    weights = {name for name in values if _WEIGHT_NAMES.fullmatch(name.lower())}
    family = family_of(schema.op_type)
    if family in _WEIGHTED_FAMILIES:
        weights |= {name for name in values if name.upper() in ("B", "C", "P")}
    if family == "Matrix" and schema.op_type != "MatMulNBits":
        weights -= {name for name, value in values.items() if name.upper() == "B" and value.ndim != 2}
    return weights


def _chosen(schema: Schema, names: list[str], constants: Any) -> set[str]:
    known: dict[int | str, str] = dict(enumerate(names)) | {name: name for name in names}
    if not isinstance(constants, list | tuple | set) or not all(each in list(known) for each in constants):
        raise schema.error(f"constants cannot be {constants!r}. List inputs by position or name: {', '.join(names)}.")
    return {known[each] for each in constants}


def _attributes(schema: Schema, attributes: Mapping[str, Any]) -> list[AttributeProto]:
    if unknown := [name for name in attributes if name not in schema.attributes]:
        raise schema.error(f"{schema.op_type} has no attribute {unknown[0]!r}.")
    if missing := [name for name in schema.required if name not in attributes]:
        raise schema.error(f"{schema.op_type} needs the attribute {missing[0]!r}.")
    return [_attribute(schema, name, value) for name, value in attributes.items()]


def _attribute(schema: Schema, name: str, given: Any) -> AttributeProto:
    kind, value = schema.attributes[name], given
    try:
        if name in ("to", "dtype") and not isinstance(given, Integral):
            value = TensorProto.DataType.Value(_type_name(schema, given).upper())
        elif kind == "tensor" and not isinstance(given, TensorProto):
            value = numpy_helper.from_array(np.atleast_1d(given))
        elif kind in ("float", "floats"):
            value = np.asarray(given, float).tolist()
        elif _is_array(given):
            value = given.tolist()
        if kind in ("ints", "floats", "strings") and not isinstance(value, list | tuple):
            value = [value]
        return helper.make_attribute(name, value, attr_type=AttributeProto.AttributeType.Value(kind.upper()))
    except (TypeError, ValueError) as error:
        raise schema.error(f"The attribute {name} takes {kind}, not {given!r}.") from error


def _output_count(schema: Schema, values: Mapping[str, Array], attributes: Mapping[str, Any]) -> int:
    if schema.op_type != "Split":
        return schema.least_outputs
    return int(attributes.get("num_outputs", np.size(values.get("split", attributes.get("split", 0)))))

"""Runs the tables in TensorFlow and Keras, which the project does not depend on. Where they are installed:

python -m tests.analysis.frameworks.confirm
"""

import inspect
import sys

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from tests.analysis.frameworks.cases import table


def data(operand):
    if operand.constant is not None:
        return tf.constant(operand.constant)
    if operand.dtype == "string":
        return tf.fill(operand.shape, "a b")
    return tf.cast(np.ones(operand.shape), operand.dtype)


def run_operator(case):
    definition, operands = op_def_registry.get(case.type), list(map(data, case.operands))
    lists = [slot for slot in definition.input_arg if slot.number_attr or slot.type_list_attr]
    length = (len(operands) - len(definition.input_arg)) // max(len(lists), 1) + 1
    function = getattr(tf.raw_ops, case.type)
    given = {
        name: [operands.pop(0) for _ in range(length)] if slot in lists else operands.pop(0)
        for slot, name in zip(definition.input_arg, inspect.signature(function).parameters, strict=False)
    }
    implied = {name for slot in definition.input_arg for name in (slot.type_attr, slot.number_attr)}
    settings = {name: value for name, value in case.settings.items() if name not in implied}
    if "squeeze_dims" in settings:
        settings["axis"] = settings.pop("squeeze_dims")
    return tf.nest.flatten(function(**given, **settings))


def layer_of(case):
    """Something to call with the case's operands, and the layer behind it if there is one."""
    if case.type.startswith("ops."):
        settings = dict(case.settings)
        if case.type == "ops.GetItem":
            return lambda x: x[tuple(map(_index, settings["key"]))], None
        kind = next(
            getattr(module, case.type[4:])
            for module in (keras.src.ops.numpy, keras.src.ops.nn, keras.src.ops.core)
            if hasattr(module, case.type[4:])
        )
        constants = {name: np.float32(settings.pop(name)) for name in ("x2",) if name in settings}
        operation = kind(**settings)
        if case.type in ("ops.Concatenate", "ops.Stack"):
            return lambda *operands: operation(list(operands)), None
        return lambda *operands: operation(*operands, **constants), None
    settings = {name: _object(value) for name, value in case.settings.items()}
    keywords = {name: settings.pop(name) for name in ("return_attention_scores",) if name in settings}
    layer = getattr(keras.src.layers, case.type)(**settings)
    if case.type in ("MultiHeadAttention", "GroupedQueryAttention") or len(case.operands) == 1:
        return lambda *operands: layer(*operands, **keywords), layer
    return lambda *operands: layer(list(operands), **keywords), layer


def _index(item):
    if not isinstance(item, str):
        return item
    return ... if item == "..." else slice(*(int(end) if end else None for end in item.split(":")))


def _object(value):
    if not isinstance(value, dict):
        return value
    return getattr(keras.layers, value["class_name"])(**value["config"])


def run_layer(case):
    call, layer = layer_of(case)
    return tf.nest.flatten(call(*map(data, case.operands))), layer.count_params() if layer else 0


def agree(expected, real):
    return len(expected) <= len(real) and all(
        said.dtype == made.dtype.name
        and made.shape.is_compatible_with(said.shape)
        and (said.constant is None or np.allclose(said.constant, made))
        for said, made in zip(expected, real, strict=False)
    )


def main():
    wrong = [case for case in table("tensorflow") if not agree(case.results, run_operator(case))]
    for case in table("keras"):
        results, parameters = run_layer(case)
        if not agree(case.results, results) or case.parameters != parameters:
            wrong.append(case)
    print(*(case.line for case in wrong), f"{len(wrong)} rows differ", sep="\n")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())

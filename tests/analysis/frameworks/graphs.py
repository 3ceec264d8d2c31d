"""Builds small TensorFlow and Keras files from the notation of `cases`, and reads what is inferred."""

import json

import numpy as np

from opscope import analysis, structure
from opscope.analysis import shapes
from opscope.operators.shapes import formulas
from tests.analysis.frameworks.cases import tensor
from tests.formats import json_samples
from tests.formats.tensorflow import samples
from tests.support.reading import read

_DTYPES = {"float32": "DT_FLOAT", "float64": "DT_DOUBLE", "float16": "DT_HALF"}
_TYPE_ATTRIBUTES = ("T", "DstT", "Tout", "dtype", "element_dtype", "out_type", "output_type", "type")


def _dtype(name):
    return _DTYPES.get(name, f"DT_{name.upper()}")


def _field(name, value):
    if name in _TYPE_ATTRIBUTES:
        return f"type: {_dtype(value)}"
    if isinstance(value, str):
        return f"s: {json.dumps(value)}"
    return (
        f"{'b' if isinstance(value, bool) else 'i' if isinstance(value, int) else 'f'}: {str(value).lower()}"
    )


def _attribute(name, value):
    if name == "shape":
        return samples.shape(*value)
    if name in ("f", "cond", "body", "then_branch", "else_branch"):
        return samples.func(value)
    if isinstance(value, list):
        return f"list {{ {' '.join(_field(name, item) for item in value)} }}"
    return _field(name, value)


def op(name, type, inputs="", /, **settings):
    return samples.op(name, type, inputs, **{key: _attribute(key, value) for key, value in settings.items()})


def source(name, described, after=""):
    """A constant or placeholder."""
    dtype, shape, constant = tensor(described) if isinstance(described, str) else described
    if constant is not None:
        return samples.const(name, _dtype(dtype), shape, samples.content(constant.tobytes()), after)
    return op(name, "Placeholder", dtype=dtype, shape=[-1 if size is None else size for size in shape])


def function(name, arguments, body, results):
    """`arguments` and `results` give dtypes, by name and by the node that makes each."""
    ends = [f'input_arg {{ name: "{key}" type: {_dtype(type)} }}' for key, type in arguments.items()]
    ends += [
        f'output_arg {{ name: "r{at}" type: {_dtype(type)} }}' for at, type in enumerate(results.values())
    ]
    returned = "".join(f'ret {{ key: "r{at}" value: "{maker}" }}\n' for at, maker in enumerate(results))
    nodes = body.replace("node {", "node_def {")
    return f'function {{\nsignature {{ name: "{name}" {" ".join(ends)} }}\n{nodes}{returned}}}\n'


def tensorflow(tmp_path, *nodes):
    return read(tmp_path, samples.binary("".join(nodes) + "versions { producer: 2000 }"))


def keras_input(name, described):
    dtype, shape, _ = tensor(described) if isinstance(described, str) else described
    return json_samples.layer("InputLayer", name, batch_shape=list(shape), dtype=dtype)


def reads(*names, **keywords):
    """A call on results such as `a`, `a@1` or `a:1`, whose types the file does not state."""

    def reference(written):
        rest, _, port = written.partition(":")
        name, _, call = rest.partition("@")
        return {
            "class_name": "__keras_tensor__",
            "config": {"keras_history": [name, int(call or 0), int(port or 0)]},
        }

    return json_samples.call(*map(reference, names), **keywords)


def keras(tmp_path, layers, outputs):
    return read(tmp_path, json_samples.keras(json_samples.functional("net", layers, outputs)))


class Inferred:
    def __init__(self, model, **dims):
        self.model = model
        self.analysis = analysis.run(model, structure.build(model), dims)
        self._values = {value.name: value for node in model.nodes for value in node.outputs}

    def tensor(self, name):
        return self.analysis.shapes.of(self._values[name]).tensor

    def shape(self, name):
        """With formulas in the names that bind the inputs' sizes."""
        found, named = self.tensor(name).shape, self.analysis.shapes.in_symbols
        return None if found is None else [shapes.written(named(size)) for size in found]

    @property
    def errors(self):
        found = self.analysis.findings
        return [(self.model.nodes[each.node].name, each.code) for each in found if each.severity == "error"]


def assert_exact(found, names, results):
    for name, (dtype, shape, constant) in zip(names, results, strict=True):
        assert (found.tensor(name).dtype, found.shape(name)) == (dtype, list(shape))
        if constant is not None:
            assert np.allclose(found.tensor(name).values, constant.ravel())
    assert found.errors == []


def opened(operands, axes):
    """The operands with these axes left open, and what those sizes were. Open first axes share one name."""
    first = next((each.shape[0] for each in operands if each.constant is None and each.shape), None)
    sizes, unsized = {"batch": first}, []
    for at, operand in enumerate(operands):
        shape = list(operand.shape)
        for axis in range(len(shape))[axes] if operand.constant is None else ():
            if shape[axis] and (axis or shape[0] == first):
                sizes[f"x{at}_{axis}"], shape[axis] = shape[axis], None
        unsized.append(operand._replace(shape=tuple(shape)))
    return unsized, sizes


def assert_formulas_hold(found, names, results, sizes):
    """Whatever was worked out with open sizes must be true once they are put in."""
    for name, result in zip(names, results, strict=True):
        shape = found.shape(name)
        for dim, real in zip(shape, result.shape, strict=True) if shape is not None else ():
            assert dim is None or real is None or formulas.parse(dim, sizes) == real
    assert found.errors == []

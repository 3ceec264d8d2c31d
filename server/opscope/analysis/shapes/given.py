"""Fits the shapes that a user gives to what the file says of its inputs."""

from collections.abc import Mapping

from opscope import formats
from opscope.ir import Dim, Finding, Model, Node, TensorType, Value, input_shapes
from opscope.ir.input_shapes import Shape, text_of
from opscope.operators.shapes import formulas
from opscope.operators.shapes.sizes import differ, symbols_in

_MOST_LISTED = 20


def input_nodes(model: Model) -> list[int]:
    meaning = formats.named(model.format).meaning
    return [
        index
        for index in (model.graphs[model.main].nodes if model.graphs else ())
        if not (node := model.nodes[index]).inputs and node.kind != "weight"
        if node.outputs and node.outputs[0].data is None
        if node.kind == "input" or meaning(node).role == "input"
    ]


class Given:
    def __init__(self, model: Model, dims: Mapping[str, int]) -> None:
        self.dims, shapes = input_shapes.split(dims)  # with the symbols that the shapes bind
        self.types: dict[Value, TensorType] = {}  # in the place of the declared ones
        self.findings: list[Finding] = []
        self._is_resizable = formats.named(model.format).conventions.resizable_inputs
        self.inputs = {index: model.nodes[index] for index in input_nodes(model)}
        by_name = {node.outputs[0].name: index for index, node in self.inputs.items()}
        by_name |= {node.name: index for index, node in self.inputs.items()}
        if len(self.inputs) == 1:
            [by_name[""]] = self.inputs
        self.strangers = [name for name in shapes if name not in by_name]
        for name, shape in shapes.items():
            if name in by_name:
                self._fit(by_name[name], shape)

    def type_of(self, value: Value) -> TensorType:
        return self.types.get(value, value.type)

    def open_inputs(self) -> list[tuple[str, str]]:
        """Those whose shape is the user's to give, each with the shape that it has now, if any."""
        return [
            (node.name, "" if (shape := self.type_of(node.outputs[0]).shape) is None else text_of(shape))
            for node in self.inputs.values()
            if self._is_open(node.outputs[0].type) and node.name
        ]

    def refusal(self) -> str | None:
        """Why the shapes would not do what was meant."""
        if not self.strangers:
            return self.findings[0].message if self.findings else None
        names = [node.name for node in self.inputs.values()]
        listed = ", ".join(names[:_MOST_LISTED]) + (", …" if len(names) > _MOST_LISTED else "")
        wrong = f"there is no input {self.strangers[0]!r}" if self.strangers[0] else "name the input"
        return f"{wrong}; {f'its inputs are {listed}' if names else 'it has no inputs'}"

    def _is_open(self, type: TensorType) -> bool:
        is_tensor = type.container in (None, "optional<?>")
        return is_tensor and (type.shape is None or self._is_resizable)

    def _fit(self, index: int, shape: Shape) -> None:
        node = self.inputs[index]
        declared = node.outputs[0].type
        if self._is_open(declared):
            self.types[node.outputs[0]] = TensorType(declared.dtype, shape)
            return
        before = dict(self.dims)
        if declared.shape is not None and len(declared.shape) == len(shape):
            pairs = list(zip(declared.shape, shape, strict=True))
            sizes = tuple(self._size(dim, size) for dim, size in pairs)
            if not any(
                size is not None and differ(formulas.parse(dim, self.dims), size) for dim, size in pairs
            ):
                self.types[node.outputs[0]] = TensorType(declared.dtype, sizes)
                return
        self.dims = before
        self.findings.append(Finding("input-shape", "error", _contradiction(node, shape, before), index))

    def _size(self, declared: Dim, given: int | None) -> Dim:
        """A symbol is bound, so that it has that size wherever else it stands."""
        if given is None:
            return declared
        if isinstance(declared, str) and symbols_in(formulas.parse(declared, {})) == [declared]:
            self.dims.setdefault(declared, given)
            return declared
        return given


def _contradiction(node: Node, shape: Shape, dims: Mapping[str, int]) -> str:
    type = node.outputs[0].type
    written = ("?" if dim is None else str(dim) for dim in type.shape or ())
    sizes = (f"{dim}={dims[dim]}" if dim in dims else dim for dim in written)
    declared = type.container or f"[{', '.join(sizes)}]"
    return f'The input "{node.name:.200}" is {declared}, so it cannot have the shape {text_of(shape)}.'

"""MLIR's constants: lists, hexadecimal strings, resources, and raw bytes in bytecode."""

from opscope.formats.common.mlir import arrays
from opscope.ir import TensorType, Value, Weight
from opscope.ir.stored import NoValues, Scaling
from opscope.parsing.weights.reader import Reading, WeightReader


class Mlir(WeightReader):
    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        if self._is_argument(value):
            raise NoValues("it is an argument of the function, so its values are given when the model is run")
        return arrays.find(weight.record) if weight.record else super().find(value, weight)

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | str | None:
        return arrays.scaling(value.data.record, shape) if value.data and value.data.record else None

    def home(self, value: Value) -> bytes | None:
        if self._is_argument(value):
            return b""  # the program is the same, whatever it is given
        record = value.data and value.data.record
        return self.own_digest if record and record.encoding != "resource" else None

    def _is_argument(self, value: Value) -> bool:
        return value.producer >= 0 and self.model.nodes[value.producer].kind == "weight"

"""Where the values of weights are, or why there are none."""

from opscope.ir import TensorType, Value, Weight
from opscope.ir.stored import NoValues
from opscope.parsing.weights.reader import Reading, WeightReader


class Table(WeightReader):
    absent = "a layer table gives shapes, and holds no values"

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        raise NoValues(self.absent)

"""Where the values of weights are, or why there are none."""

from opscope.parsing.weights.reader import WeightReader


class MindIr(WeightReader):
    absent = "its values are neither in the file nor in a data file that is with the model"

"""Where the values of weights are, or why there are none."""

from opscope.parsing.weights.reader import WeightReader


class MindSpore(WeightReader):
    absent = "a MindSpore graph holds no values for it; export the model as MindIR to see them"

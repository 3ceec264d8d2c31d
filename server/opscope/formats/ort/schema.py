"""The slots of the fields that are read, from onnxruntime's `ort.fbs`."""


class Session:
    VERSION, MODEL = range(2)


class Model:
    IR_VERSION, OPSETS, PRODUCER, PRODUCER_VERSION, DOMAIN, VERSION, DOC, GRAPH, GRAPH_DOC, ENTRIES = range(
        10
    )


class Pair:
    """An operator set's domain and version, or an entry of metadata."""

    KEY, VALUE = range(2)


class Graph:
    INITIALIZERS, VALUES, NODES = range(3)
    INPUTS, OUTPUTS, SPARSE_INITIALIZERS = range(5, 8)


class Node:
    NAME, DOC, DOMAIN = range(3)
    OP_TYPE, KIND, PROVIDER, INPUTS, OUTPUTS, ATTRIBUTES = range(5, 11)


class Attribute:
    """An attribute of type `t` has its value in the slot `TYPE + t`."""

    NAME, _, TYPE, FLOAT, INT, STRING, TENSOR, GRAPH, FLOATS, INTS, STRINGS, TENSORS, GRAPHS = range(13)


class ValueInfo:
    NAME, _, TYPE = range(3)


class TypeInfo:
    _, TAG, VALUE = range(3)
    TENSOR, SEQUENCE, MAP = range(1, 4)  # the tags


class Dimension:
    KIND, SIZE, SYMBOL = range(3)  # a kind is also the slot that it fills


class Tensor:
    NAME, _, DIMS, DTYPE, RAW, STRINGS = range(6)


class SparseTensor:
    VALUES, INDICES, DIMS = range(3)

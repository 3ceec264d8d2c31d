"""Multiply-accumulates of Keras's layers. A layer that is called several times is one operator."""

from collections.abc import Callable

from opscope.operators.costs.patterns import (
    ALL_BUT_LAST,
    attention,
    contraction,
    einsum,
    matrix_product,
    uncountable,
)
from opscope.operators.costs.site import Rule, Rules, Shape, Site, Size, UncountableError, elements, product
from opscope.operators.keras.meanings import meaning, without_rank

_QUERY, _KEY, _VALUE, _OUTPUT, _GATE = range(3, 13, 2)  # the slots of attention's kernels


def _later_operands(site: Site) -> list[Shape]:
    """Those after the layer's slots: masks, states, and the operands of further calls."""
    first = len(meaning(site.node.op).slots)
    return [site.shape(value) for value in site.node.inputs[first:]]


def _inputs(site: Site) -> list[Shape]:
    """The input of each call. Masks and states have fewer axes."""
    first = site.operand(0)
    return [first, *(shape for shape in _later_operands(site) if len(shape) == len(first))]


def _results(site: Site) -> list[Shape]:
    """The result of each call. In a nested model that is called twice, one tensor stands for both."""
    results = [site.shape(value) for value in site.node.outputs]
    if not _later_operands(site):
        return results
    inputs = _inputs(site)
    if len(results) == len(inputs):
        return results
    if len(results) > 1 or any(shape != inputs[0] for shape in inputs):
        raise UncountableError
    return results * len(inputs)


def _per_result(axes: Callable[[Shape], Shape]) -> Rule:
    return lambda site: product(elements(_results(site)), *axes(site.operand(1)))


def _transposed(site: Site) -> Size:
    return product(elements(_inputs(site)), *site.operand(1)[ALL_BUT_LAST])


def _positions(site: Site, result: Shape, spatial_rank: int) -> Shape:
    """A result's spatial axes."""
    is_first = site.text("data_format", "") == "channels_first"
    return result[-spatial_rank:] if is_first else result[-spatial_rank - 1 : -1]


def _separable(site: Site) -> Size:
    depthwise, pointwise = site.operand(1), site.operand(2)
    rank = len(depthwise) - 2
    places = elements((*result[: -rank - 1], *_positions(site, result, rank)) for result in _results(site))
    return product(places, elements([depthwise, pointwise]))


def _einsum_dense(site: Site) -> Size:
    return sum(contraction(site.text("equation"), [shape, site.operand(1)]) for shape in _inputs(site))


def _recurrent(*matrices: int) -> Rule:
    def count(site: Site) -> Size:
        return product(elements(shape[:2] for shape in _inputs(site)), elements(map(site.operand, matrices)))

    return count


def _convolutional_lstm(site: Site) -> Size:
    places = _positions(site, site.result(), len(site.operand(1)) - 2)
    return product(_recurrent(1, 2)(site), *places)


def _bidirectional(site: Site) -> Size:
    if len(site.operand(1)) != 2:  # it wraps a ConvLSTM
        raise UncountableError
    return _recurrent(1, 2, 4, 5)(site)


def _multi_head_attention(site: Site) -> Size:
    queries, values = site.operand(0), site.operand(1)
    operands = 3 if site.has(2) else 2
    calls = 1 + sum(shape in (queries, values) for shape in _later_operands(site)) // operands
    if site.remark("calls", str(calls)) != str(calls):  # of unlike shapes
        raise UncountableError
    keys = [values[axis] for axis in site.integers("attention_axes")] or values[1:-1]
    heads, key_width = site.operand(_QUERY)[1:3]
    per_query = elements(site.operand(slot) for slot in (_QUERY, _OUTPUT, _GATE) if site.has(slot))
    per_query += product(*keys, heads, key_width) + product(*keys, heads, site.operand(_VALUE)[2])
    per_value = elements([site.operand(_KEY), site.operand(_VALUE)])
    return product(calls, *queries[:-1], per_query) + product(calls, *values[:-1], per_value)


def _dot(site: Site) -> Size:
    return product(*site.result(), site.operand(0)[site.integers("axes")[0]])


def _time_distributed(site: Site) -> Size:
    inner = site.node.attributes.get("layer")
    kind = without_rank(str(inner.get("class_name") if isinstance(inner, dict) else inner))
    if kind in ("Dense", "Conv", "DepthwiseConv", "ConvTranspose"):
        return RULES[kind](site)
    if meaning(kind).category in ("convolution", "linear", "attention", "recurrent", "other"):
        raise UncountableError
    return 0


RULES = Rules()
define = RULES.define

define("Dense Conv", _per_result(lambda kernel: kernel[:-1]))
define("DepthwiseConv", _per_result(lambda kernel: kernel[:-2]))
define("ConvTranspose", _transposed)
define("SeparableConv", _separable)
define("EinsumDense", _einsum_dense)
define("Einsum", einsum("subscripts"))
define("Matmul", matrix_product())
define("Dot", _dot)
define("Lambda", uncountable)  # its function is not read
define("TimeDistributed", _time_distributed)

define("MultiHeadAttention GroupedQueryAttention", _multi_head_attention)
define("Attention AdditiveAttention", lambda site: attention(site, site.operand(1)[-2]))
define("DotProductAttention", lambda site: attention(site, site.operand(1)[1]))

define("LSTM GRU SimpleRNN RNN", _recurrent(1, 2))
define("Bidirectional", _bidirectional)
define("ConvLSTM", _convolutional_lstm)

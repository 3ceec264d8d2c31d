"""Recurrent layers, attention, and the wrappers that run a layer over time."""

from dataclasses import replace

from opscope.operators.keras.meanings import without_rank
from opscope.operators.keras.shapes.registry import apply_rule, image, is_on, numbers, rule, sized, wrapped
from opscope.operators.keras.shapes.spatial import parts, places
from opscope.operators.shapes import UNKNOWN, Op, Result, Tensor, Unknown, common

_STATES = {"SimpleRNN": 1, "GRU": 1, "LSTM": 2, "ConvLSTM": 2}


def _recurrence(op: Op, states: list[Tensor]) -> list[Tensor]:
    """The last of the states has the shape of one step's output."""
    batch, *step = states[-1].dims
    output = sized(batch, op[0].dim(1), *step) if is_on(op, "return_sequences") else states[-1]
    return [output, *states] if is_on(op, "return_state") else [output]


@rule("SimpleRNN GRU LSTM")
def _recurrent(op: Op) -> Result:
    return _recurrence(op, [sized(op[0].dim(0), op.integer("units"))] * _STATES[op.type])


@rule("ConvLSTM")
def _convolutional(op: Op) -> Result:
    leading, sizes, _ = parts(op, leading=2)
    state = image(op, leading[:1], places(op, sizes), op.integer("filters"))
    return _recurrence(op, [state] * _STATES[without_rank(op.type)])


@rule("RNN")
def _cells(op: Op) -> Result:
    cell = wrapped(op, "cell", ())
    configs = cell.attributes["cells"] if cell.type == "StackedRNNCells" else [cell.attributes]
    states = []
    for config in configs:
        count = _STATES.get(config["class_name"].removesuffix("Cell"))
        if count is None:
            raise Unknown
        states += [sized(op[0].dim(0), replace(cell, attributes=config).integer("units"))] * count
    return _recurrence(op, states)


@rule("Bidirectional")
def _bidirectional(op: Op) -> Result:
    forward, *states = apply_rule(wrapped(op, "layer", op.inputs))
    other = "backward_layer" if "backward_layer" in op.attributes else "layer"
    backward, *back_states = apply_rule(wrapped(op, other, op.inputs))
    match op.attributes.get("merge_mode"):
        case None:
            outputs = [forward, backward]
        case "concat":
            outputs = [forward.shaped(common.concat([forward.shape, backward.shape], -1))]
        case _:
            outputs = [forward]
    return [*outputs, *states, *back_states]


@rule("TimeDistributed")
def _time_distributed(op: Op) -> Result:
    batch, steps = op[0].dim(0), op[0].dim(1)
    step = op[0].shaped(op[0].shape and common.replaced(op[0].shape, 1))
    try:
        made = apply_rule(wrapped(op, "layer", [step]))[0]
        return made.shaped((batch, steps, *made.dims[1:]))
    except Unknown:
        if not op.declared:
            raise
        return op.declared[0].shaped((batch, steps, *op.declared[0].dims[2:]))


@rule("MultiHeadAttention GroupedQueryAttention")
def _multi_head(op: Op) -> Result:
    """The second result is the scores: the axes that are not attended over, the heads, queries and keys."""
    query, value = op[0].dims, op[1].shape or (UNKNOWN,) * op[0].rank
    width = numbers(op, "output_shape") if "output_shape" in op.attributes else query[-1:]
    axes = numbers(op, "attention_axes", 1, tuple(range(1, len(query) - 1)))
    output = sized(*query[:-1], *width)
    if min(axes, default=0) < 0:  # versions of Keras count these differently
        return output
    heads = op.integer("num_heads" if op.type == "MultiHeadAttention" else "num_query_heads")
    others = common.reduce(query[:-1], axes, keep=False)
    return [output, sized(*others, heads, *(query[at] for at in axes), *(value[at] for at in axes))]


@rule("Attention AdditiveAttention")
def _attention(op: Op) -> Result:
    return [sized(*op[0].dims[:-1], op[1].dim(axis)) for axis in (-1, -2)]

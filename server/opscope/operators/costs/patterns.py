"""The ways of counting multiply-accumulates that operator sets have in common."""

from collections.abc import Sequence

from opscope.operators.costs.site import Rule, Shape, Site, Size, UncountableError, elements, product
from opscope.operators.shapes.sizes import is_known

# The axes of a kernel that one element is multiplied with.
ALL_BUT_FIRST = slice(1, None)
ALL_BUT_LAST = slice(-1)
FIRST_TWO = slice(2)
LAST = slice(-1, None)


def nothing(_: Site) -> Size:
    return 0


def uncountable(_: Site) -> Size:
    raise UncountableError


def convolution(axes: slice, kernel: int = 1) -> Rule:
    """Each element of the result is a sum over these axes of the kernel. Groups make the kernel smaller."""
    return lambda site: product(*site.result(), *site.operand(kernel)[axes])


def transposed_convolution(axes: slice, data: int = 0, kernel: int = 1) -> Rule:
    """Each element of the input is spread over these axes of the kernel. Inserted zeros cost nothing."""
    return lambda site: product(*site.operand(data), *site.operand(kernel)[axes])


def kernel_gradient(axes: slice, gradient: int) -> Rule:
    """As much work as the convolution whose kernel is the result."""
    return lambda site: product(*site.operand(gradient), *site.result()[axes])


def matrix_product(left: int = 0, right: int = 1) -> Rule:
    """Holds whichever operands are transposed, so it needs none of the many ways of saying so."""

    def count(site: Site) -> Size:
        first, second = site.operand_if_known(left), site.operand_if_known(right)
        if first is not None and len(first) == 1:
            return product(*site.result(), *first)
        if second is not None and len(second) == 1:
            return product(*site.result(), *second)
        result = site.result()
        ways = []
        if second is not None:
            ways.append((*result[:-2], result[-2], second[-2], second[-1]))
        if first is not None:
            ways.append((*result[:-2], result[-1], first[-2], first[-1]))
        complete = [way for way in ways if all(map(is_known, way))]
        if not complete:
            raise UncountableError
        return product(*min(complete, key=lambda way: sum(not isinstance(size, int) for size in way)))

    return count


def attention(site: Site, keys: Size) -> Size:
    """Scores, then the weighted sum of values. A causal mask saves nothing."""
    return product(elements([site.operand(0), site.result()]), keys)


def recurrence(data: int, *matrices: int) -> Rule:
    """Each step of each sequence passes once through each matrix."""
    return lambda site: product(*site.operand(data)[:-1], elements(map(site.operand, matrices)))


def stacked_recurrence(site: Site, gates: int, directions: int) -> Size:
    """For weights and biases in one flat tensor. The state is layers times directions, batch, width."""
    data, state = site.operand(0), site.operand(1)
    if not isinstance(state[0], int):
        raise UncountableError
    width = state[-1]
    later_layers = state[0] // directions - 1
    read = data[-1] + width + width * (directions + 1) * later_layers
    return product(*data[:-1], directions, gates, width, read)


def einsum(attribute: str) -> Rule:
    return lambda site: contraction(site.text(attribute), list(map(site.shape, site.node.inputs)))


def contraction(equation: str, shapes: Sequence[Shape]) -> Size:
    """An Einstein sum, taken two operands at a time from the left. One that only multiplies counts 0."""
    given, arrow, wanted = "".join(equation.split()).partition("->")
    terms = given.split(",")
    if len(terms) != len(shapes):
        raise UncountableError
    sizes: dict[str | int, Size] = {}
    operands = []
    for term, shape in zip(terms, shapes, strict=True):
        labels = _labels(term, len(shape))
        operands.append(set(labels))
        for label, size in zip(labels, shape, strict=True):
            if label not in sizes or not is_known(sizes[label]) or sizes[label] == 1:
                sizes[label] = size
    kept = {
        label
        for label in sizes
        if isinstance(label, int) or (label in wanted if arrow else given.count(label) == 1)
    }
    total: Size = 0
    held = operands[0]
    for position, labels_read in enumerate(operands[1:], 2):
        needed = kept.union(*operands[position:])
        summed = (held & labels_read) - needed
        held = (held | labels_read) & needed
        if summed:
            total += product(*(size for label, size in sizes.items() if label in held or label in summed))
    return total


def _labels(term: str, rank: int) -> list[str | int]:
    """The axes under an ellipsis are numbered from the right, as they broadcast."""
    before, ellipsis, after = term.partition("...")
    hidden = rank - len(before) - len(after)
    if hidden < 0 or (hidden and not ellipsis):
        raise UncountableError
    return [*before, *range(hidden, 0, -1), *after]

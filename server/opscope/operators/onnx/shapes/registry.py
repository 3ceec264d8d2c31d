"""The table of ONNX rules, and the dtypes of results, which outlive a rule that gives up."""

from collections.abc import Callable, Iterable, Sequence

from opscope.operators.onnx.dtypes import DTYPES
from opscope.operators.shapes import Op, Rules, Size, Tensor

MICROSOFT = "com.microsoft"
RULES = Rules()

Source = (
    str | int | Callable[[Op], str | None] | None
)  # a dtype, the operand that has it, or a way to find it
_SOURCES: dict[tuple[str, str], Sequence[Source]] = {}


def gives(types: str, *sources: Source, domain: str = "") -> None:
    """The dtype of each output, the last for all that follow. The default is the first operand's."""
    _SOURCES.update(((domain, type), sources) for type in types.split())


def named_by(attribute: str, otherwise: Source = None) -> Source:
    def find(op: Op) -> str | None:
        code = op.attributes.get(attribute)
        return DTYPES.get(op.integer(attribute)) if code else _dtype(op, otherwise)

    return find


def dtypes(op: Op) -> list[str | None]:
    if (op.domain, op.type) not in RULES.by_type:
        return []
    sources = _SOURCES.get((op.domain, op.type), (0,))
    return [_dtype(op, sources[min(port, len(sources) - 1)]) for port in range(op.output_count)]


def results(op: Op, *shapes: Iterable[Size] | None) -> list[Tensor]:
    """Outputs of these shapes; any further ones get only their dtype."""
    padded = [*shapes, *[None] * op.output_count]
    return [
        Tensor(dtype, None if shape is None else tuple(shape))
        for dtype, shape in zip(dtypes(op), padded, strict=False)
    ]


def listed(op: Op, attribute: str, slot: int) -> tuple[int, ...] | None:
    """Numbers that were an attribute and became an operand, such as axes; None if neither is given."""
    if attribute in op.attributes:
        return op.integers(attribute)
    return op[slot].ints() if op.has(slot) else None


def _dtype(op: Op, source: Source) -> str | None:
    return op[source].dtype if isinstance(source, int) else source(op) if callable(source) else source


RULES.dtypes = dtypes

"""Which added operator does the work of a removed one, as `QLinearMatMul` does that of a `MatMul`.

They are not partners, since their operands differ, but each such pair is an edit of its own.
"""

import re
from collections.abc import Iterable

from opscope.analysis.diff.alignment import aligned
from opscope.analysis.diff.side import Side

_VARIANT = re.compile(
    r"^(?:QLinear|QOrdered|Quantized|DynamicQuantize|_?Fused|Q(?=[A-Z][a-z]))|(?:Integer(?:ToFloat)?|NBits|Bnb4)$"
)


def counterparts(a: Side, b: Side, removed: Iterable[int], added: Iterable[int]) -> dict[int, int]:
    """From nodes of `b` to nodes of `a`. Both are given in data order."""
    old, new = _stems(a, removed), _stems(b, added)
    found: dict[int, int] = {}

    def join(x: int, y: int) -> None:
        if old.get(x) == new[y] and a.types[x] != b.types[y]:
            found[y] = x
            del old[x], new[y]

    named = {a.nodes[x].name: x for x in old if a.nodes[x].name}
    for y in list(new):
        name = b.nodes[y].name
        if (x := named.get(name, named.get(name.rpartition("_")[0]))) is not None:
            join(x, y)
    # The rest pair in order: plain operators with variants, and then variants with plain ones.
    for was_plain in (True, False):
        left = [x for x in old if (old[x] == a.nodes[x].op) == was_plain]
        right = [y for y in new if (new[y] == b.nodes[y].op) != was_plain]
        shared = {
            stem: number for number, stem in enumerate({old[x] for x in left} & {new[y] for y in right})
        }
        left, right = [x for x in left if old[x] in shared], [y for y in right if new[y] in shared]
        for i, j in aligned([shared[old[x]] for x in left], [shared[new[y]] for y in right]):
            join(left[i], right[j])
    return found


def _stems(side: Side, nodes: Iterable[int]) -> dict[int, str]:
    operators = (index for index in nodes if side.nodes[index].kind == "op" and not side.stored[index])
    return {index: _VARIANT.sub("", side.nodes[index].op) for index in operators}

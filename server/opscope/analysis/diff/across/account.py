"""The changes between two paired outlines, and the lines that tell a converter's steps."""

from collections import Counter, defaultdict
from typing import get_args

from opscope.analysis.converter_steps import Step
from opscope.analysis.diff.across.outline import Glue, Kernel, Outline
from opscope.analysis.diff.across.pairing import Pairing, Run
from opscope.analysis.diff.across.steps import Explainer, Reason
from opscope.analysis.diff.pairs import NONE
from opscope.analysis.diff.report import Change, ChangeLists, Difference, Edit, Group, Kind
from opscope.analysis.diff.wording import label, shape_text
from opscope.ir import dtypes

# For an operator that only the first model has, and for one that only the second has.
_VERBS: dict[Step, tuple[str, str]] = {
    "folded-norm": ("folded into", "split out of"),
    "folded-shift": ("was the shift of a folded", "is the shift of a folded"),
    "fused-activation": ("fused into", "split out of"),
    "fused-bias": ("of a bias fused into", "of a bias split out of"),
    "fused-sum": ("fused into", "split out of"),
    "merged-layers": ("merged into a wider", "split out of a wider"),
}
_GLUE: dict[Step, str] = {
    "quantization": "Quantization of activations",
    "layout": "Layout operators",
    "plumbing": "Casts and operators without effect",
    "constants": "Work on constants and sizes",
    "training": "Training operators",
    "bodies": "Contents of functions and other graphs",
}
_PACKED = "about "
_MOST_NAMED = 4
_MOST_SOURCES = 16


class Account:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._outlines = a, b = pairing.outlines
        matching, layers = pairing.matching, pairing.layers()
        self._partners = matching.in_b, matching.in_a
        self._explainers = (
            Explainer(a, b, matching.in_b, layers),
            Explainer(b, a, matching.in_a, [(y, x) for x, y in layers]),
        )
        self._reasons = [self._all_reasons(side) for side in (0, 1)]
        self.changes = ChangeLists(
            removed={x: Change("removed", x, None) for x in self._unpaired(0)},
            added={y: Change("added", None, y) for y in self._unpaired(1)},
        )
        self._precisions: dict[int, Change] = {}  # of the layers that differ in nothing else
        self._compare_pairs()

    def _unpaired(self, side: int) -> list[int]:
        """A weight, and what prepares it, is a part of the operator that reads it."""
        outline, partners = self._outlines[side], self._partners[side]
        return [
            index for index in outline.side.order if partners[index] == NONE and not outline.folded[index]
        ]

    def _all_reasons(self, side: int) -> dict[int, Reason]:
        outline, reasons = self._outlines[side], dict(self._explainers[side].reasons)
        walked, main = set(outline.order), outline.side.model.main
        for index in self._unpaired(side):
            if (last := outline.whole.get(index, index)) != index and last in reasons:
                reasons.setdefault(index, reasons[last])
            elif index not in walked:
                node = outline.side.nodes[index]
                reasons[index] = Reason("constants" if node.graph == main else "bodies")
        return reasons

    def _compare_pairs(self) -> None:
        a, b = self._outlines
        found: dict[int, dict[Difference, None]] = defaultdict(dict)
        for left, right in self._pairing.kernels:
            for y in dict.fromkeys(kernel.node for kernel in right):
                if self._partners[1][y] != NONE:
                    found[y].update(dict.fromkeys(self._of_weights(left, right)))
        before, after = self._sources(0), self._sources(1)
        for x, y in self._pairing.matching.pairs():
            old, new = a.fused_activation(x), b.fused_activation(y)
            if (
                old != new
                and x not in self._explainers[1].activated
                and y not in self._explainers[0].activated
            ):
                found[y][Difference("attribute", "attribute activation", old, new)] = None
            if (was := before.get(x)) and (now := after.get(y)) and was != now:
                texts = (", ".join(label(b.side, each) for each in sorted(read)) for read in (was, now))
                found[y][Difference("wiring", "input", *texts)] = None
        for y, differences in found.items():
            if differences:
                self.changes.changed[y] = Change("changed", self._partners[1][y], y, list(differences))
                if [each.aspect for each in differences] == ["dtype"]:
                    self._precisions[y] = self.changes.changed[y]

    def _of_weights(self, left: Run, right: Run) -> list[Difference]:
        (p, m), (q, n) = _described(self._outlines[0], left[0]), _described(self._outlines[1], right[0])
        sizes = [sum(kernel.size or 0 for kernel in run) for run in (left, right)]
        found = [Difference("shape", "weight shape", m, n)] if all(sizes) and sizes[0] != sizes[1] else []
        return found + [Difference("dtype", "weight dtype", p, q)] * bool(p and q and p != q)

    def _sources(self, side: int) -> dict[int, frozenset[int]]:
        """The paired operators that each paired one computes from, as nodes of the second model.

        It is left out after an operator that came or went for no known reason, which is told itself.
        """
        outline, partners, reasons = self._outlines[side], self._partners[side], self._reasons[side]
        gives: dict[int, frozenset[int] | None] = {}
        found = {}
        for index in outline.order:
            # Masks and positions reach attention in too many ways.
            is_deep = outline.past[index].depth > 1
            parts = [gives.get(s) for s in outline.sources[index] if outline.past[s].depth or not is_deep]
            read = None if None in parts else frozenset[int]().union(*filter(None, parts))
            read = read if read is not None and len(read) <= _MOST_SOURCES else None
            if partners[index] == NONE:
                step = reasons[index].step if index in reasons else None
                gives[index] = None if step in (None, "merged-layers", "fused-sum") else read
            elif outline.glue(index) or outline.whole.get(index, index) != index:
                gives[index] = read
            else:
                gives[index] = frozenset([index if side else partners[index]])
                found[index] = read or frozenset()
        return found

    def unexplained(self) -> ChangeLists:
        changes = self.changes
        return ChangeLists(
            removed={x: each for x, each in changes.removed.items() if x not in self._reasons[0]},
            added={y: each for y, each in changes.added.items() if y not in self._reasons[1]},
            changed={y: each for y, each in changes.changed.items() if y not in self._precisions},
        )

    def groups(self) -> list[Group]:
        """What a converter did to layers comes first."""
        found: dict[str, Group] = {}

        def note(text: str, kind: Kind, step: Step, members: list[Change]) -> None:
            found.setdefault(text, Group(text, kind, [], step)).edits.append(Edit(members))

        for change in self._precisions.values():
            old, new = change.differences[0].before, change.differences[0].after
            is_coded = _is_coded(old), _is_coded(new)
            verb = (
                "converted" if is_coded[0] == is_coded[1] else "quantized" if is_coded[1] else "dequantized"
            )
            note(f"Weights {verb}: {old} → {new}", "changed", "precision", [change])
        blocks: dict[int, list[Change]] = defaultdict(list)  # by the node of the second model
        for side, listed in enumerate((self.changes.removed, self.changes.added)):
            kind: Kind = "added" if side else "removed"
            outline, other = self._outlines[side], self._outlines[1 - side].side
            gathered: dict[tuple[Reason, int], list[int]] = defaultdict(list)
            for index in listed:
                if reason := self._reasons[side].get(index):
                    gathered[reason, outline.whole.get(index, index) if reason.host != NONE else NONE].append(
                        index
                    )
            for ((step, host), last), members in gathered.items():
                changes = [listed[index] for index in reversed(members)]
                if step == "rewritten-block":
                    blocks[self._partners[0][host] if side else host] += changes
                elif step in _VERBS:
                    verb = _VERBS[step][side]
                    names = label(outline.side, last), label(other, host)
                    changes[0].differences = [Difference("wiring", verb.removeprefix("of a bias "), *names)]
                    what = outline.titles[last] if len(members) > 1 else _named(outline, [last])
                    note(f"{what} {verb} {_named(self._outlines[1 - side], [host])}", kind, step, changes)
                else:
                    text = f"{_GLUE[step]} {kind} ({_named(outline, members)})"
                    for change in reversed(changes):
                        note(text, kind, step, [change])
        for y, changes in blocks.items():
            note(self._rewritten(y, changes), "changed", "rewritten-block", changes)
        is_glue = {*get_args(Glue), "bodies"}
        return sorted(found.values(), key=lambda group: (group.step in is_glue, -len(group.edits)))

    def _rewritten(self, y: int, changes: list[Change]) -> str:
        a, b = self._outlines
        x = self._partners[1][y]
        went, came = [c.a for c in changes if c.a is not None], [c.b for c in changes if c.b is not None]
        title = (
            a.titles.get(x)
            or b.titles.get(y)
            or ("norm" if b.kind(y) in ("norm", "batch norm") else "attention")
        )
        if not came and len(b.members(y)) == 1 and b.meanings[y].category != "linear":
            return f"Spelled-out {title} fused into {_named(b, [y])}"
        if not went and len(a.members(x)) == 1 and a.meanings[x].category != "linear":
            return f"{_named(a, [x])} spelled out"
        parts = [f"without {_named(a, went)}"] * bool(went) + [f"with {_named(b, came)}"] * bool(came)
        return f"The {title} is written {' and '.join(parts)}"


def _described(outline: Outline, kernel: Kernel) -> tuple[str | None, str | None]:
    """How it is stored, and its shape."""
    if kernel.value is None:
        return None, None
    stored, shapes = outline.stored(kernel.value), outline.side.shapes
    dtype, count = shapes.of(stored).type.dtype, outline.count(stored)
    # Where the file states only what it unpacks to, the bytes tell. Scales take a few of them.
    bits = 8 * (stored.data.stored_bytes or 0) // count if stored.data and count else 0
    if 0 < bits < (dtypes.bits(dtype) or 0):
        dtype = f"{_PACKED}{2 ** (bits.bit_length() - 1)} bits"
    return dtype, shape_text(shapes.of(kernel.value).type.shape)


def _is_coded(dtype: str | None) -> bool:
    return dtypes.is_quantized(dtype) or dtypes.is_integer(dtype) or (dtype or "").startswith(_PACKED)


def _named(outline: Outline, nodes: list[int]) -> str:
    side = outline.side
    names = Counter(
        side.format.operators(node.domain).short_name(node.op) or node.kind
        for node in map(side.nodes.__getitem__, nodes)
    )
    return ", ".join(name for name, _ in names.most_common(_MOST_NAMED)) + ", …" * (len(names) > _MOST_NAMED)

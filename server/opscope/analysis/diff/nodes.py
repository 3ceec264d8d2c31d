"""How two matched nodes differ in themselves, whatever is around them."""

from opscope.analysis.diff.originals import Place
from opscope.analysis.diff.pairs import Matching
from opscope.analysis.diff.report import Aspect, Difference
from opscope.analysis.diff.side import Side
from opscope.analysis.diff.values import Values, are_equal
from opscope.analysis.diff.versions import Versions
from opscope.analysis.diff.wording import attribute_text, shape_text, type_text
from opscope.ir import UNKNOWN, Node, TensorType, Value


class NodeComparison:
    def __init__(self, matching: Matching, values: Values, versions: Versions) -> None:
        self._matching = matching
        self._a, self._b = matching.a, matching.b
        self._values = values
        self._versions = versions

    def differences(self, x: int, y: int) -> list[Difference]:
        a, b = self._a, self._b
        p, q = a.nodes[x], b.nodes[y]
        found = self._type_and_settings(x, y) if a.labels[x] != b.labels[y] else []
        if b.across:
            return found
        if p.unshown or q.unshown:
            found += self._unshown(x, y, {each.what for each in found})
        if (could := is_feedable(p)) != (can := is_feedable(q)):
            found.append(
                Difference("wiring", "can be fed", *("yes" if each else "no" for each in (could, can)))
            )
        if p.calls or q.calls:
            found += self._calls(x, y)
        if (before := _undefined(p)) != (after := _undefined(q)) and len(a.reads[x]) == len(b.reads[y]):
            found.append(Difference("wiring", "undefined inputs", before, after))
        if self._versions.moved:
            found += self._versions.differences(x, y)
        return found

    def _type_and_settings(self, x: int, y: int) -> list[Difference]:
        a, b = self._a, self._b
        found = []
        if a.types[x] != b.types[y]:
            p, q = a.nodes[x], b.nodes[y]
            names = [(f"{n.domain}.{n.op}" if p.op == q.op and n.domain else n.op) for n in (p, q)]
            found.append(Difference("type", "type", *names))
        before, after = a.settings(x), b.settings(y)
        for key in before | after:
            if key in before and key in after:
                differs = not are_equal(before[key], after[key])
            else:
                node, omitting, stating = (a.nodes[x], b, a) if key in before else (b.nodes[y], a, b)
                differs = a.types[x] != b.types[y] or not stating.format.operators(node.domain).is_default(
                    node, key, omitting.model.opsets, stating.model.opsets
                )
            if differs:
                texts = [attribute_text(a, x, key), attribute_text(b, y, key)]
                found.append(Difference("attribute", f"attribute {key}", *texts))
        return found

    def _unshown(self, x: int, y: int, told: set[str]) -> list[Difference]:
        """`told` are the differences that the attributes show already."""
        p, q = self._a.nodes[x], self._b.nodes[y]
        before, after = p.unshown or {}, q.unshown or {}
        found = []
        for key in before | after:
            name = key.partition("[")[0]
            what = f"attribute {key}" if name in p.attributes or name in q.attributes else key
            old, new = before.get(key), after.get(key)
            if f"attribute {name}" in told:
                continue
            if not old or not new or old.type != new.type:
                found.append(Difference("attribute", what, _unshown_text(old), _unshown_text(new)))
            elif self._values.compare(Place(x, key), Place(y, key)).differs:
                found.append(Difference("attribute", what, preview(old), preview(new)))
        return found

    def _calls(self, x: int, y: int) -> list[Difference]:
        """Edges tell which graphs are called, but not in which role, nor of one that returns nothing."""
        a, b = self._a, self._b
        before, after = a.calls(x), b.calls(y)
        if [call.role for call in before] == [call.role for call in after] and all(
            self._matching.graphs.get(p.graph) == q.graph
            or not (_is_mute(a, p.graph) or _is_mute(b, q.graph))
            for p, q in zip(before, after, strict=True)
        ):
            return []
        texts = (
            ", ".join(f"{call.role} {side.model.graphs[call.graph].name}" for call in calls) or None
            for side, calls in ((a, before), (b, after))
        )
        return [Difference("wiring", "calls", *texts)]


def is_feedable(node: Node) -> bool:
    """Whether a weight is only the default of an input."""
    return node.kind == "weight" and any(value.data and value.data.feedable for value in node.outputs)


def _is_mute(side: Side, graph: int) -> bool:
    counts = side.model.graphs[graph].counts
    return bool(counts) and "output" not in counts


def _undefined(node: Node) -> str | None:
    """The operands that nothing produces, and so no edge tells."""
    names = [
        f"{slot}: {value.name}" for slot, value in enumerate(node.inputs) if value and value.producer < 0
    ]
    return ", ".join(names) or None


def preview(value: Value) -> str | None:
    return value.data.preview if value.data else None


def _unshown_text(value: Value | None) -> str | None:
    if value is None:
        return None
    return (preview(value) or "set") if value.type == UNKNOWN else type_text(value.type)


def signature_differences(p: TensorType, q: TensorType) -> list[Difference]:
    """Of what a caller may feed. Here a size that is left open is not one that is unknown."""
    found = type_differences("", p, q, symbols=True)
    if not found and p != q:
        shapes = shape_text(p.shape), shape_text(q.shape)
        aspect: Aspect = "dtype" if p.shape == q.shape else "shape"
        found.append(Difference(aspect, aspect, *(shapes if aspect == "shape" else (p.dtype, q.dtype))))
    return found


def type_differences(what: str, p: TensorType, q: TensorType, symbols: bool) -> list[Difference]:
    """What one side does not know is no difference. Nor, unless asked, is a symbol: exporters invent them."""
    if p.container or q.container:
        known = (p.container or p.dtype) and (q.container or q.dtype) and p.container != q.container
        return [Difference("dtype", f"{what}dtype", type_text(p), type_text(q))] if known else []
    found = []
    if p.dtype and q.dtype and p.dtype != q.dtype:
        found.append(Difference("dtype", f"{what}dtype", p.dtype, q.dtype))
    if p.shape is not None and q.shape is not None:
        sizes = [(m, n) for m, n in zip(p.shape, q.shape, strict=False) if m != n and None not in (m, n)]
        if not symbols:
            sizes = [(m, n) for m, n in sizes if isinstance(m, int) and isinstance(n, int)]
        if sizes or len(p.shape) != len(q.shape):
            found.append(Difference("shape", f"{what}shape", shape_text(p.shape), shape_text(q.shape)))
    return found

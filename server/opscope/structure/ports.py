"""What the members of a stack read from outside themselves."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from opscope.ir import Node, TensorType, Value
from opscope.operators import Meaning
from opscope.structure.fingerprints import Fingerprint
from opscope.structure.identity import Form
from opscope.structure.operands import COUNTING, is_learned, unshown_of
from opscope.structure.parts import Parts
from opscope.structure.sides import mask_form
from opscope.structure.tree import Noise

_OWN = "own"  # a weight, a cache or an input that no other member reads


class Ports:
    """Members may each read their own cache, or all the same mask. Some reading one mask is a difference."""

    def __init__(self, maker: Parts, forms: list[Form]) -> None:
        self._maker = maker
        self._owners = {index: position for position, form in enumerate(forms) for index in form.order}
        self._read = [self._values(form, set(form.order)) for form in forms]
        self._forms = forms
        self._readers: dict[Value, set[int]] = defaultdict(set)
        for position, values in enumerate(self._read):
            for value in values:
                self._readers[value].add(position)
        self._contents: dict[Value, Hashable] = {}
        self._uncompared: set[Value] = set()
        self._compare_tables()

    def _compare_tables(self) -> None:
        """Tables with equal values are one. One like no other may be learned, and is no difference."""
        folded, fingerprints = self._maker.flow.constants.folded, self._maker.identity.fingerprints
        alike: dict[TensorType, list[Value]] = defaultdict(list)
        for value, readers in self._readers.items():
            if folded[value.producer] and len(readers) < len(self._forms) and not is_learned(value):
                alike[value.type].append(value)
        for tables in alike.values():
            found = {value: each for value in tables if (each := fingerprints[value])}
            if len(found) < len(tables):
                self._uncompared.update(value for value in tables if not self.is_shared(value))
                continue
            readers_of: dict[Fingerprint, set[int]] = defaultdict(set)
            for value, each in found.items():
                readers_of[each] |= self._readers[value]
            for value, each in found.items():
                if each.is_fixed or len(readers_of[each]) > 1:
                    self._contents[value] = value.type, each.digest
                else:
                    self._uncompared.add(value)

    def uncompared(self, positions: list[int]) -> list[str]:
        """What these members hold that may differ unmarked, if others hold the like."""
        flow, identity = self._maker.flow, self._maker.identity
        found: dict[str, None] = {}
        counts = Counter(value.type for value in self._uncompared)
        for index in (index for position in positions for index in self._forms[position].order):
            node, meaning = flow.model.nodes[index], flow.meanings[index]
            if self._maker.noise[index] or not (node.unshown or (counts and index in identity.tables)):
                continue
            names = [name for name, value in unshown_of(node) if not identity.fingerprints[value]]
            names += [
                "×".join(map(str, value.type.shape or ()))
                for value in identity.tables.get(index, ())
                if value in self._uncompared and counts[value.type] > 1
                if not _is_likely_weight(node, meaning, value)
            ]
            op = flow.format.operators(node.domain).bare_name(node.op)
            found |= dict.fromkeys(f"{op} {name}".strip() for name in names)
        return list(found)

    def tokens(self, position: int) -> tuple[Hashable, ...]:
        """Members of one form with equal tokens do not differ."""
        return tuple([self.token(value, position) for value in self._read[position]])

    def essence(self, nodes: list[int], position: int) -> tuple[int, tuple[Hashable, ...]]:
        """A member's form and tokens, with its shape arithmetic taken for the sizes that it yields."""
        noise = self._maker.noise
        form = self._maker.identity.form([index for index in nodes if noise[index] != Noise.SHAPE])
        values = self._values(form, set(form.order))
        return form.number, tuple([self.token(value, position) for value in values])

    def token(self, value: Value, position: int) -> Hashable:
        maker, source = self._maker, value.producer
        if maker.noise[source] == Noise.SHAPE:
            return maker.sides.sizes(source)
        if lag := self.lag(value, position):
            return lag
        if maker.flow.constants.folded[source]:
            return self._contents.get(value) or (value if self.is_shared(value) else (_OWN, mask_form(value)))
        history = maker.sides.history(source)
        if self.is_shared(value):
            return (history.exact, value.port) if history else value
        return _OWN, history.recipe if history else 0

    def lag(self, value: Value, position: int) -> int:
        """How many members earlier a tensor on the stream was made; 0 for any other."""
        owner = self._owners.get(value.producer, position)
        if owner >= position or len(self._readers.get(value, ())) > 2:
            return 0
        return 0 if self.is_shared(value) and self._maker.sides.history(value.producer) else position - owner

    def is_shared(self, value: Value) -> bool:
        return len(self._readers.get(value, ())) > 1

    def _values(self, form: Form, inside: set[int]) -> list[Value]:
        flow, tables = self._maker.flow, self._maker.identity.tables
        nodes, folded = flow.model.nodes, flow.constants.folded
        found = []
        for index in form.ports:
            for value in () if flow.meanings[index].reads_shape else nodes[index].inputs:
                if value and (source := value.producer) >= 0 and not folded[source] and source not in inside:
                    found.append(value)
            found += tables.get(index, ())
        return found


def _is_likely_weight(node: Node, meaning: Meaning, table: Value) -> bool:
    """Real numbers that are picked from, as experts are, or a matrix that a function is given."""
    is_passed = bool(node.calls) and len(table.type.shape or ()) == 2
    return table.type.dtype not in COUNTING and (meaning.operation == "gather" or is_passed)

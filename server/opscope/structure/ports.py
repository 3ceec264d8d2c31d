"""What the members of a stack read from outside themselves."""

from collections import defaultdict
from collections.abc import Hashable

from opscope.ir import Value
from opscope.structure.identity import Form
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
        self._readers: dict[Value, set[int]] = defaultdict(set)
        for position, values in enumerate(self._read):
            for value in values:
                self._readers[value].add(position)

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
            return value if self.is_shared(value) else (_OWN, mask_form(value))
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

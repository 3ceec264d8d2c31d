"""What the members of a stack read from outside themselves."""

from collections import defaultdict
from collections.abc import Hashable

from opscope.ir import Value
from opscope.structure.identity import Form
from opscope.structure.parts import Parts
from opscope.structure.tree import Noise

_OWN = "own"  # a weight, a cache or an input that no other member reads


class Ports:
    """Members may each read their own cache, or all the same mask. Some reading one mask is a difference."""

    def __init__(self, maker: Parts, forms: list[Form]) -> None:
        self._maker = maker
        self._owners = {index: position for position, form in enumerate(forms) for index in form.order}
        self._read = [self._values(form, position) for position, form in enumerate(forms)]
        self._readers: dict[Value, set[int]] = defaultdict(set)
        for position, values in enumerate(self._read):
            for value in values:
                self._readers[value].add(position)

    def tokens(self, position: int) -> tuple[Hashable, ...]:
        """Members of one form with equal tokens do not differ."""
        return tuple([self.token(value, position) for value in self._read[position]])

    def token(self, value: Value, position: int) -> Hashable:
        maker, source = self._maker, value.producer
        if maker.noise[source] == Noise.SHAPE:
            return maker.sides.sizes(source)
        if lag := self.lag(value, position):
            return lag
        if maker.flow.constants.folded[source]:
            return value if self.is_shared(value) else (_OWN, value.data and value.data.reach)
        history = maker.sides.history(source)
        if self.is_shared(value):
            return (history.exact, value.port) if history else value
        return _OWN, history.recipe if history else 0

    def lag(self, value: Value, position: int) -> int:
        """How many members earlier a tensor on the stream was made; 0 for any other."""
        owner = self._owners.get(value.producer, position)
        return position - owner if owner < position and len(self._readers.get(value, ())) < 3 else 0

    def is_shared(self, value: Value) -> bool:
        return len(self._readers.get(value, ())) > 1

    def _values(self, form: Form, position: int) -> list[Value]:
        flow, tables, owners = self._maker.flow, self._maker.identity.tables, self._owners
        nodes, folded = flow.model.nodes, flow.constants.folded
        found = []
        for index in form.ports:
            for value in () if flow.meanings[index].reads_shape else nodes[index].inputs:
                if (
                    value
                    and (source := value.producer) >= 0
                    and not folded[source]
                    and owners.get(source) != position
                ):
                    found.append(value)
            found += tables.get(index, ())
        return found

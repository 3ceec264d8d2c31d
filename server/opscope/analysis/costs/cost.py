"""What an operator, a scope or a model costs."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from opscope.analysis.shapes import Size, is_known


class Cost(NamedTuple):
    """Costs of different nodes never overlap, so any set of one graph's nodes can be summed with `total`."""

    params: int = 0
    weight_bytes: int = 0
    macs: Size = 0
    activation_bytes: Size = 0
    uncounted: int = 0  # operators that are missing from `macs`
    unsized: int = 0  # operators with a result that is missing from `activation_bytes`
    unknown_weights: int = 0  # operators whose weights are missing from `params` and `weight_bytes`
    constant_bytes: int = 0  # of the stored tensors that are not parameters

    def with_stored(self, other: "Cost") -> "Cost":
        """This work, with what `other` stores."""
        return self._replace(
            params=other.params,
            weight_bytes=other.weight_bytes,
            unknown_weights=other.unknown_weights,
            constant_bytes=other.constant_bytes,
        )


FREE = Cost()


def total(costs: Iterable[Cost]) -> Cost:
    """Equal costs are multiplied, because adding formulas is slow and models repeat themselves."""
    params = weight_bytes = uncounted = unsized = unknown_weights = constant_bytes = 0
    macs: Size = 0
    activation_bytes: Size = 0
    for cost, count in Counter(costs).items():
        params += cost.params * count
        weight_bytes += cost.weight_bytes * count
        macs += cost.macs * count
        activation_bytes += cost.activation_bytes * count
        uncounted += cost.uncounted * count
        unsized += cost.unsized * count
        unknown_weights += cost.unknown_weights * count
        constant_bytes += cost.constant_bytes * count
    return Cost(
        params, weight_bytes, macs, activation_bytes, uncounted, unsized, unknown_weights, constant_bytes
    )


def number(size: Size) -> int | None:
    """None until its symbols are bound."""
    return size if isinstance(size, int) else None


def formula(size: Size) -> str | None:
    """None for a number, and for a formula that grew too long to keep."""
    return str(size) if not isinstance(size, int) and is_known(size) else None


def magnitude(size: Size) -> int:
    """For ordering sizes whose symbols are not bound: as if each factor that is not a number were 100."""
    if isinstance(size, int):
        return size
    return sum(coefficient * 100 ** len(factors) for factors, coefficient in size.terms.items())

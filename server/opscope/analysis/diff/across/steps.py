"""Why an operator of one model has no partner in the other, where a converter's usual steps explain it."""

import math
from typing import NamedTuple

from opscope.analysis.converter_steps import Step
from opscope.analysis.diff.across.outline import Outline
from opscope.analysis.diff.pairs import NONE, Pairs

_MOST_PASSED = 16


class Reason(NamedTuple):
    step: Step
    host: int = NONE  # the operator of the other model that does its work


class Explainer:
    """From the side of `own`. `partners` and `layers` lead from it to `other`."""

    def __init__(self, own: Outline, other: Outline, partners: list[int], layers: Pairs) -> None:
        self._own, self._other, self._partners = own, other, partners
        self.hosts = dict(layers)
        self.reasons: dict[int, Reason] = {}
        self.activated: set[int] = set()  # the operators of `other` whose fused activation is accounted for
        for index in own.order:
            if partners[index] == NONE and (reason := self._reason(index)):
                self.reasons[index] = reason

    def _reason(self, index: int) -> Reason | None:
        own, other = self._own, self._other
        if (host := self.hosts.get(index)) is not None:
            is_attention = other.meanings[host].category == "attention"
            return Reason("rewritten-block" if is_attention else "merged-layers", host)
        if glue := own.glue(index):
            return Reason(glue)
        if (last := own.whole.get(index)) is not None:
            hosts = [self.hosts.get(layer, NONE) for layer in own.projections[last]]
            fused = [host for host in hosts if host != NONE and other.meanings[host].category == "attention"]
            if (host := fused[0] if fused else self._partners[last]) != NONE:
                return Reason("rewritten-block", host)
            if last != index:
                return None
        if own.is_join(index):
            return self._fused_join(index)
        return self._taken_in(index)

    def _taken_in(self, index: int) -> Reason | None:
        """By the operator before it."""
        own, other = self._own, self._other
        before = self._before(min(own.members(index), key=own.side.rank.__getitem__))
        if (host := self._host(before)) == NONE:
            return None
        if name := own.activation(index):
            if name != other.fused_activation(host) or host in self.activated:
                return None
            self.activated.add(host)
            return Reason("fused-activation", host)
        scales = own.is_affine_norm(index) or own.meanings[index].operation in ("multiply", "add")
        if scales and own.kind(before) in ("norm", "batch norm") and len(own.sources[index]) == 1:
            has_more = len(other.constants(host)) > len(own.constants(before))
            return Reason("rewritten-block", host) if has_more else None
        if before not in own.kernels or len(own.sources[index]) > 1 or own.past[index].is_activated:
            return None
        earlier = self.reasons.get(own.sources[index][0])
        is_sum = own.meanings[index].operation == "add"
        if own.is_affine(index) and (not is_sum or (earlier and earlier.step == "folded-norm")):
            return Reason("folded-norm", host) if self._is_shifted(host) else None
        if not is_sum or own.has_bias(before):
            return None
        if other.has_bias(host):
            return Reason("fused-bias", host)
        for reader in other.after(host):  # a fused norm or GELU may take the bias before its own weights
            if len(other.constants(reader)) > {"norm": 2, "gelu": 0}.get(str(other.kind(reader)), math.inf):
                return Reason("fused-bias", reader)
        norm = next(filter(other.is_affine_norm, other.after(host)), None)
        is_folded = norm is not None and not any(map(own.is_affine_norm, own.after(index)))
        return Reason("folded-shift", norm or 0) if is_folded else None

    def _host(self, index: int) -> int:
        if index in self.reasons:
            return self.reasons[index].host
        return NONE if index == NONE else self._partners[index]

    def _before(self, index: int) -> int:
        """The nearest operator above it that is neither glue nor taken in itself."""
        own = self._own
        for _ in range(_MOST_PASSED):
            if len(set(own.sources[index])) != 1:
                break
            index = own.sources[index][0]
            reason = self.reasons.get(index)
            if not own.glue(index) and not (
                reason and reason.step in ("folded-norm", "folded-shift", "fused-bias")
            ):
                return index
        return NONE

    def _is_shifted(self, layer: int) -> bool:
        """Whether the other model's layer has a bias, which a folded norm leaves, and no factor after it."""
        other = self._other
        is_shifted, last = other.has_bias(layer), layer
        for _ in range(_MOST_PASSED):
            if len(after := other.after(last)) != 1 or not other.is_affine(last := after[0]):
                break
            if other.meanings[last].operation != "add":
                return False
            is_shifted = True
        return is_shifted

    def _fused_join(self, index: int) -> Reason | None:
        own, other = self._own, self._other
        for near in (*own.after(index), *own.sources[index]):
            host = self._partners[own.whole.get(near, near)]
            takes_more = host != NONE and len(set(other.sources[host])) > 1 == len(set(own.sources[near]))
            if takes_more and other.meanings[host].category in ("normalization", "convolution", "linear"):
                return Reason("fused-sum", host)
        return None

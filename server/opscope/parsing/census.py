"""Counts the operators in binary protobuf before it is parsed.

An empty operator takes two bytes in a file and over a hundred in memory, so a limit that is checked after
parsing comes too late. A file that is too small to do harm is left to `Assembly`, which counts exactly.
So is one with too few of the bytes that can begin an operator.
"""

import random
from collections import Counter
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from opscope.ir import Limits
from opscope.parsing import partial, wire
from opscope.parsing.limits import HARMLESS_OPERATORS, PastLimit, enforce
from opscope.parsing.source import Source

_ENTRIES_PER_OPERATOR = 4  # in any other list, such as a graph's tensors
_SMALL_BYTES = 4096
_SAMPLED = 61  # of the small messages, only one in so many is looked into at first
_WALKED_FIRST = 4096  # operators. A model of fewer is quick to walk, and a survey would touch its weights
_MOST_SURVEYED_BYTES = 2**28
_WINDOWS, _WINDOW_BYTES = 2048, 32
_SURE_SHARE = 0.75  # of a limit; the rest is for the survey's error

# By tag: whether it is an operator, and the plan of its message; None for a string.
_Plan = dict[int, tuple[bool, "_Plan | None"]]


def check(message_class: Any, source: Source, start: int = 0, end: int | None = None) -> None:
    """Call before `wire.parse`. Damage ends the count, and is for that to report."""
    data, limits, descriptor = source.data, source.limits, message_class.DESCRIPTOR
    if gapped := partial.as_partial(data):
        data = gapped.unwatched  # a gap holds no operator that will be parsed
    end = len(data) if end is None else end
    if end - start <= 2 * max(limits.max_operators, HARMLESS_OPERATORS):
        return
    plan, operator_tags = _plan(descriptor)

    def has_at_most(most: int, stride: int) -> bool:
        try:
            _Walk(data, limits, stride, most).message(plan, start, end)
        except _Doubt:
            return False
        return True

    most = limits.max_operators
    if has_at_most(min(_WALKED_FIRST, most), _SAMPLED) or _is_sparse(data, start, end, operator_tags, limits):
        return
    if not has_at_most(most, _SAMPLED):
        has_at_most(most, 1)


def _is_sparse(data: wire.Data, start: int, end: int, operator_tags: set[int], limits: Limits) -> bool:
    """Every entry of a list begins with its tag, so no list is longer than that byte is frequent.

    The places that are looked at are random, so that no file can be laid out to avoid them.
    """
    if end - start > _MOST_SURVEYED_BYTES:
        return False
    places = random.choices(range(start, end), k=_WINDOWS)
    sample = b"".join(data[at : min(at + _WINDOW_BYTES, end)] for at in places)
    counts, scale = Counter(sample), (end - start) / len(sample) / _SURE_SHARE
    # A tag may be padded with further bytes, and its first then has the high bit.
    tags = {tag: (counts[tag] + counts[tag | 0x80]) * scale for tag in range(wire.BYTES, 0x80, 8)}
    operators = sum(tags[tag & 0x7F] for tag in operator_tags)
    return operators <= limits.max_operators and max(tags.values()) <= _longest_list(limits)


def _longest_list(limits: Limits) -> int:
    return _ENTRIES_PER_OPERATOR * max(limits.max_operators, Limits().max_operators)


class _Doubt(Exception):
    """The sample suggests more operators than were asked about."""


class _Walk:
    def __init__(self, data: wire.Data, limits: Limits, stride: int, most: int) -> None:
        self._data = data
        self._limits = limits
        self._most = most
        self._longest_list = _longest_list(limits)
        self._stride = stride
        self._counted = self._estimated = self._small = 0

    def message(self, plan: _Plan, position: int, end: int, weight: int = 1, depth: int = 0) -> None:
        """`weight` is how many messages this one stands for."""
        data, most, entries = self._data, self._most, 0
        end = min(end, len(data)) if depth <= wire.MAX_DEPTH else 0
        while position + 1 < end:
            tag, size = data[position], data[position + 1]
            is_sized = tag & 0x87 == wire.BYTES  # the common cases are decoded in line
            if is_sized and size < 0x80:
                position += 2 + size
            elif is_sized and position + 2 < end and (high := data[position + 2]) < 0x80:
                size += (high - 1) << 7
                position += 3 + size
            elif field := next(wire.fields(data, position, end), None):
                tag, size, position = field.number << 3 | field.kind, field.end - field.start, field.end
            else:
                return
            if tag not in plan:
                continue
            is_operator, inner = plan[tag]
            if is_operator:
                self._counted += 1
                self._estimated += weight
                if self._estimated > most:
                    enforce(self._limits, "max_operators", self._counted)
                    raise _Doubt
            elif (entries := entries + 1) > self._longest_list:
                raise PastLimit(
                    f"a list in the model has more than {self._longest_list:,} entries, too many for a model "
                    "within the limit max_operators (OPSCOPE_MAX_OPERATORS)"
                )
            if inner and size > 1:
                if size > _SMALL_BYTES or weight > 1:
                    self.message(inner, position - size, position, weight, depth + 1)
                else:
                    self._small += 1
                    if not self._small % self._stride:
                        self.message(inner, position - size, position, self._stride, depth + 1)


@cache
def _plan(root: Any) -> tuple[_Plan, set[int]]:
    """With the tags that an operator can have."""
    plans: dict[Any, _Plan] = {root: {}}
    waiting = [root]
    for message in waiting:
        for field in message.fields:
            tag, inner = field.number << 3 | wire.BYTES, field.message_type
            if inner and inner not in plans:
                plans[inner] = {}
                waiting.append(inner)
            if inner:
                plans[message][tag] = inner.name == "Node", plans[inner]
            elif field.type == FieldDescriptor.TYPE_STRING:
                plans[message][tag] = False, None
    return plans[root], {tag for plan in plans.values() for tag, entry in plan.items() if entry[0]}

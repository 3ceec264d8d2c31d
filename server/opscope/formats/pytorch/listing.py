"""Finds the tensors anywhere in a saved object, and tells the model's from those of its training."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from opscope.checkpoints import Entry
from opscope.formats.pytorch import containers, objects
from opscope.formats.pytorch.containers import Container
from opscope.formats.pytorch.views import View
from opscope.ir import Weight, dtypes
from opscope.ir.tensors import Purpose
from opscope.operators.aten.buffers import is_statistic
from opscope.parsing import stored, values
from opscope.parsing.limits import enforce
from opscope.parsing.pickles import Made, Name
from opscope.parsing.source import Source

_TRAINING = re.compile(
    r"(?:.*_)?(?:opt|optim|optimi[sz]ers?|schedulers?|scaler|rng|random_states?)(?:_.*|[A-Z]|\d)?|callbacks|loops"
)
_AVERAGED = re.compile(r"(?:.*_)?(?:ema|swa)(?:_.*)?", re.IGNORECASE)
_TABLES: dict[str, Purpose | None] = {"_parameters": "parameter", "_buffers": "variable", "_modules": None}
_WRAPPERS = re.compile(r"(?:(?:module|_orig_mod)\.)*")  # of DataParallel and torch.compile


@dataclass(eq=False)
class Found:
    keys: tuple[str, ...]  # from the saved object down to it
    view: View
    purpose: Purpose | None  # None is left to its name and type, or to its use
    owner: Made | None = None  # the module that has it
    name: str = field(init=False)

    def __post_init__(self) -> None:
        self.name = ".".join(self.keys) or "tensor"


@dataclass(eq=False)
class Module:
    name: str
    record: Made


class Listing:
    def __init__(self, container: Container, root: Any) -> None:
        self.tensors: list[Found] = []
        self.modules: list[Module] = []
        self.prefix = ""  # that was taken off the names
        self._container = container
        self._walk(root)

    def _walk(self, root: Any) -> None:
        limits, seen, characters = self._container.source.limits, set[int](), 0
        waiting: list[tuple[Any, Any, Purpose | None, Made | None]] = [(root, None, None, None)]
        while waiting:
            item, trail, purpose, owner = waiting.pop()  # a trail is a key and the trail before it
            if view := self._container.views.of(item):
                found = Found(self._keys(trail), view, purpose, owner)
                self.tensors.append(found)
                enforce(limits, "max_operators", len(self.tensors))
                enforce(limits, "max_text_bytes", characters := characters + len(found.name))
                item, purpose = view.inner, purpose if purpose == "fixed" else "scale"
            if not isinstance(item, Made | list | tuple) or isinstance(item, Name) or id(item) in seen:
                continue
            seen.add(id(item))
            parts = objects.fields(item)
            self._container.machine.spend(len(parts))  # many objects may share one state
            if isinstance(item, Made) and item.maker and _is_module(item.maker, parts):
                self.modules.append(Module(".".join(self._keys(trail)), owner := item))
                enforce(limits, "max_text_bytes", characters := characters + len(self.modules[-1].name))
            if parts.keys() >= {"state", "param_groups"}:  # an optimizer, whatever its key
                purpose = "fixed"
            inner = [
                (
                    part,
                    trail if key is None else (key, trail),
                    purpose if purpose == "fixed" else own or purpose,
                    owner,
                )
                for key, part, own in self._parts(item, parts, trail is None)
                if isinstance(part, Made | list | tuple | View)
            ]
            waiting += reversed(inner)

    def _parts(
        self, item: Any, parts: dict[str, Any], is_root: bool
    ) -> Iterator[tuple[str | None, Any, Purpose | None]]:
        """Each with its key, which is None for one that adds nothing to names."""
        if not isinstance(item, Made):
            yield from ((str(at), objects.untagged(part), None) for at, part in enumerate(item))
        elif "_modules" in parts:
            yield from ((None, parts.get(table), purpose) for table, purpose in _TABLES.items())
            # A recurrent layer lists its parameters again, and a normalised weight is computed from others.
            others = (key for key in parts if not key.startswith("_"))
            yield from ((key, parts[key], "fixed") for key in others if self._container.views.of(parts[key]))
        else:
            for key, part in parts.items():
                is_training = is_root and _TRAINING.fullmatch(key) and "." not in key
                is_training = is_training and ("rng" in key or not self._container.views.of(part))
                yield key, part, "fixed" if is_training else None
            rest = () if parts else (item.state, item.items or None, item.arguments or None)
            yield from ((None, part, None) for part in rest)

    def _keys(self, trail: Any) -> tuple[str, ...]:
        keys: list[str] = []
        while trail:
            key, trail = trail
            keys.append(key)
            enforce(self._container.source.limits, "max_nesting", len(keys))
        return tuple(reversed(keys))

    def settle(self) -> None:
        """For a file with no graph, where nothing but names and places say what is a parameter."""
        for found in self.tensors:
            if found.purpose == "variable":  # a module's buffer
                is_weight = found.keys[-1:] in (("weight",), ("bias",), ("qweight",))  # frozen, or quantized
                found.purpose = None if is_weight or is_statistic(found.name) else "fixed"
            if found.purpose is None and (found.view.is_parameter or found.view.quantization):
                found.purpose = "parameter"
        self._mark_quantization()
        self._set_aside_average()
        # A loss or a score lies among no weights. A learned temperature does.
        holders = {found.keys[:-1] for found in self.tensors if found.view.shape and found.purpose != "fixed"}
        for found in self.tensors if holders else ():
            if not found.purpose and found.keys[:-1] not in holders:
                found.purpose = "fixed"
        self._strip_prefix()

    def _mark_quantization(self) -> None:
        """The scales of activations are no parameters."""
        if any(found.view.quantization for found in self.tensors):
            for found in self.tensors:
                if found.name.rpartition(".")[2] in ("scale", "zero_point") and found.view.count == 1:
                    found.purpose = "fixed"

    def _set_aside_average(self) -> None:
        """A moving average of the weights has their shapes, which a layer that is called `ema` has not."""
        counted = [found for found in self.tensors if found.purpose != "fixed"]
        copies = {
            found
            for found in counted
            if any(_AVERAGED.fullmatch(key.partition(".")[0]) for key in found.keys)
        }
        copied, own = (
            Counter(found.view.shape for found in group if found.view.shape)
            for group in (copies, set(counted) - copies)
        )
        if copied <= own and 2 * copied.total() >= own.total():
            for found in copies:
                found.purpose = "fixed"

    def _strip_prefix(self) -> None:
        """So that a checkpoint's weights have the names of the model's state dictionary."""
        counted = [found for found in self.tensors if found.purpose != "fixed"]
        if not counted or any(not module.name for module in self.modules):
            return
        outermost = {module.name for module in self.modules}
        shared: list[str] = []
        for keys in zip(*(found.keys[:-1] for found in counted), strict=False):
            if len(set(keys)) > 1 or ".".join(shared) in outermost:
                break
            shared.append(keys[0])
        prefix = "".join(f"{key}." for key in shared)
        wrappers = {match[0] for found in counted if (match := _WRAPPERS.match(found.name, len(prefix)))}
        self.prefix = prefix + min(wrappers, key=len, default="")
        named: list[Found | Module] = [*self.tensors, *self.modules]
        for each in named:
            each.name = f"{each.name}.".removeprefix(self.prefix)[:-1]


def _is_module(maker: Name, parts: dict[str, Any]) -> bool:
    return "_modules" in parts or ("training" in parts and maker.module.startswith("__torch__"))


def tensors(source: Source, file: str | None = None) -> tuple[list[Entry], Container]:
    """Every tensor of a `torch.save` file, which is the model's own unless `file` names it.

    `weights.reading` gives the values of one that has no offset. `callables.findings` judges the
    container's `machine.names`.
    """
    container = containers.opened(source)
    with container.telling_harm():
        listing = Listing(container, container.root)
    listing.settle()
    return entries(container, listing.tensors, file), container


def entries(container: Container, listed: list[Found], file: str | None = None) -> list[Entry]:
    """Tied tensors share their `storage`. One that is only a part of another counts nothing."""
    parts = _parts_of_others(listed)
    numbers: dict[tuple[Any, ...], int] = {}
    made = []
    for found in listed:
        view = found.view
        number = numbers.setdefault(view.identity, len(numbers))
        data = replace(
            weight(container, view), purpose=found.purpose, storage=f"{file or ''}:{number}", file=file
        )
        if found in parts:
            data = replace(data, purpose="fixed", stored_bytes=0)
        made.append(
            Entry(found.name, view.type, data, is_uncounted=view.is_packed and found.purpose != "fixed")
        )
    return made


def weight(container: Container, view: View) -> Weight:
    data = Weight(stored_bytes=view.stored_bytes)
    if view.storage and view.is_whole:
        is_plain = view.is_in_order() and not (view.unread or view.quantization)
        is_plain = is_plain and (dtypes.bits(view.dtype) or 0) >= 8
        is_small = is_plain and values.worth_decoding(view.type)
        if is_small and (raw := container.small_bytes(view.storage, view.start, view.span)) is not None:
            data = values.weight(view.type, values.decode(view.dtype, raw, view.count))
        if is_plain and view.storage.offset is not None:
            data = replace(data, offset=view.storage.offset + view.start, length=view.span)
        else:
            data = replace(data, stored_bytes=_stored_bytes(view))
    return stored.recorded(data, container.source, view)


def _stored_bytes(view: View) -> int:
    """A slice with gaps has only its elements, and an expanded tensor only what it repeats."""
    own = min(view.span, dtypes.byte_count(view.dtype, view.count) or view.span)
    return own + sum(part.span for part in view.quantization or () if isinstance(part, View))


def _parts_of_others(listed: Iterable[Found]) -> set[Found]:
    by_storage = defaultdict(list)
    for found in listed:
        if found.view.storage and found.view.count:
            by_storage[found.view.storage, found.purpose == "fixed"].append(found)
    parts = set()
    for sharing in by_storage.values():
        end, whole = 0, None
        sharing.sort(key=lambda found: (found.view.start, -found.view.span, not found.view.is_in_order(True)))
        for found in sharing:
            view = found.view
            if view.start + view.span <= end:
                if view.identity != whole:
                    parts.add(found)
            elif view.is_in_order(any_order=True):
                end, whole = view.start + view.span, view.identity
    return parts

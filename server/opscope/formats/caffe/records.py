"""A layer's record, of either generation and from text or binary, in one form."""

import json
from typing import Any, NamedTuple

from opscope.formats.caffe.binary import Blob
from opscope.formats.caffe.text import Message
from opscope.ir import Json, ReadError
from opscope.parsing import values

_WIRING = frozenset({"name", "type", "bottom", "top", "blobs"})
# They steer training, and change nothing that a trained net computes.
_NOTES = frozenset(
    ["param", "blobs_lr", "weight_decay", "blob_share_mode", "propagate_down", "phase", "include", "exclude"]
)


class State(NamedTuple):
    phase: str
    level: int
    stages: frozenset[str]


class Layer(NamedTuple):
    name: str
    op: str
    bottoms: list[str]
    tops: list[str]
    settings: dict[str, Json]
    notes: dict[str, str]
    shared: list[str]  # for each blob, the name under which layers share it, if any
    blobs: list[Blob]
    include: list[Message]
    exclude: list[Message]

    def runs_in(self, state: State) -> bool:
        if self.include:
            return any(_holds(rule, state) for rule in self.include)
        return not any(_holds(rule, state) for rule in self.exclude)


def last(message: Message, name: str, default: Any = "") -> Any:
    return (message.get(name) or [default])[-1]


def messages(message: Message, name: str) -> list[Message]:
    return [item for item in message.get(name, ()) if isinstance(item, dict)]


def texts(message: Message, name: str) -> list[str]:
    return list(map(str, message.get(name, ())))


def _number(message: Message, name: str, default: int) -> int:
    found = last(message, name, default)
    return found if isinstance(found, int) else default


def _phase(message: Message, default: str) -> str:
    written = str(last(message, "phase", default))
    return {"0": "TRAIN", "1": "TEST"}.get(written, written)


def _holds(rule: Message, state: State) -> bool:
    return (
        _phase(rule, state.phase) == state.phase
        and _number(rule, "min_level", state.level) <= state.level <= _number(rule, "max_level", state.level)
        and state.stages.issuperset(texts(rule, "stage"))
        and state.stages.isdisjoint(texts(rule, "not_stage"))
    )


def state_of(net: Message, layers: list[Layer]) -> State:
    """That of testing, unless only training gives the net an input."""
    stated = next(iter(messages(net, "state")), {})
    state = State("TEST", _number(stated, "level", 0), frozenset(texts(stated, "stage")))
    sources = [layer for layer in layers if not layer.bottoms]
    is_fed = "input" in net or not sources or any(layer.runs_in(state) for layer in sources)
    return state if is_fed else state._replace(phase="TRAIN")


def plain(items: list[Any]) -> Json:
    """A field's only value, or the list of them. A shape is the list of its sizes."""
    listed = (
        values.items(items, _plain_item) if not isinstance(items[0], dict) else list(map(_plain_item, items))
    )
    return listed[0] if len(listed) == 1 else listed


def _plain_item(item: Any) -> Json:
    if not isinstance(item, dict):
        return item
    if item.keys() <= {"dim"}:
        return values.plain(item.get("dim", []))
    return {name: plain(items) for name, items in item.items() if items}


def layers_of(net: Message) -> list[Layer]:
    if any("layer" in record for record in messages(net, "layers")):
        raise ReadError("its layers have Caffe's first form, of 2013; convert it with upgrade_net_proto_text")
    return [_layer(record) for record in messages(net, "layer") + messages(net, "layers")]


def _layer(record: Message) -> Layer:
    settings: dict[str, Json] = {}
    notes: dict[str, str] = {}
    for name, items in record.items():
        if name in _WIRING or not items:
            continue
        if name in _NOTES:
            notes[name] = _written(items)
        elif name.endswith("_param") and (groups := messages(record, name)):
            for key, inner in (field for group in groups for field in group.items() if field[1]):
                if key.endswith("filler"):
                    notes[key] = _written(inner)
                else:
                    settings[f"{name}.{key}" if key in settings else key] = plain(inner)
        else:
            settings[name] = plain(items)
    return Layer(
        str(last(record, "name")),
        str(last(record, "type")),
        texts(record, "bottom"),
        texts(record, "top"),
        settings,
        notes,
        [str(last(item, "name") if isinstance(item, dict) else item) for item in record.get("param", ())],
        [item for item in record.get("blobs", ()) if isinstance(item, Blob)],
        messages(record, "include"),
        messages(record, "exclude"),
    )


def _written(items: list[Any]) -> str:
    return json.dumps(plain(items), ensure_ascii=False).replace('"', "")

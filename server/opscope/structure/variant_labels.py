"""Names the variants of a stack in a few words."""

from collections import defaultdict
from collections.abc import Iterator

from opscope.structure.differences import ABSENT, GLOBAL, WINDOW
from opscope.structure.tree import Departure, Scope, Variant

_LONGEST_LABEL = 32
_USUAL = "usual"
_CROSS = "cross-attention"


def label(variants: list[Variant]) -> None:
    """Name each variant after its most telling difference, and the usual one after its side of them."""
    usual, *others = variants
    for variant in others:
        first = variant.departures[0] if variant.departures else None
        variant.label = _words(first, first.value) if first else _USUAL
    sides = {_words(first, first.usual) for variant in others for first in variant.departures[:1]}
    usual.label = sides.pop() if len(sides) == 1 else _USUAL
    namesakes: dict[str, list[Variant]] = defaultdict(list)
    for variant in variants:
        namesakes[variant.label].append(variant)
    for found in (found for found in namesakes.values() if len(found) > 1):
        words = [[_words(each, each.value) for each in variant.departures] for variant in found]
        common = set(words[0]).intersection(*words)
        for variant, own in zip(found, words, strict=True):
            variant.label = ", ".join([variant.label, *[each for each in own if each not in common][:1]])
        if len({variant.label for variant in found}) < len(found):
            for number, variant in enumerate(found, 1):
                variant.label += f" #{number}"


def _words(departure: Departure, side: str) -> str:
    is_own = side is departure.value
    match departure.kind:
        case "mask" if side == GLOBAL or side.startswith(WINDOW):
            words = side
        case "mask":
            words = "no mask" if side == ABSENT else "other mask" if is_own else _USUAL
        case "shift" | "precision" | "operator":
            words = side
        case "attribute" if "(checksum " in side:
            words = f"other {departure.what.partition(' ')[2]}" if is_own else _USUAL
        case "attribute":
            words = f"{departure.what.partition(' ')[2]} {side}"
        case "constant" | "weight":
            words = f"{departure.what.removesuffix(' operand')} {side}"
        case "added" if is_own:
            words = "more operators" if "," in departure.value else f"+ {departure.value}"
        case "removed" if is_own:
            words = "fewer operators" if "," in departure.usual else f"− {departure.usual}"
        case "body" | "wiring" | "operand" if is_own:
            words = f"other {departure.kind}"
        case _:
            words = _USUAL
    if departure.kind == "constant" and len(words) > _LONGEST_LABEL:
        return f"other {departure.what}" if is_own else _USUAL
    return words if len(words) <= _LONGEST_LABEL else f"{words[: _LONGEST_LABEL - 1].rstrip(', ')}…"


def label_by_blocks(root: Scope) -> None:
    """Labels that are known once the members are arranged, and say more than an operator or attribute."""
    pending = [root]
    for scope in pending:
        pending += [child for child in scope.children if isinstance(child, Scope) and not child.block]
        if not scope.variety or len(scope.variety.variants) != 2:
            continue
        usual, other = variants = scope.variety.variants
        members = [scope.children[variant.members[0]] for variant in variants]
        if other.departures and other.departures[0].kind == "attribute":
            windows = list(map(_window, members))
            if windows[0] != windows[1]:
                usual.label, other.label = (f"{WINDOW} {size}" if size else GLOBAL for size in windows)
        if {each.kind for each in other.departures} - {"wiring", "operand"} in ({"added"}, {"removed"}):
            held, own = map(_blocks, members)
            if len(odd := held.keys() ^ own.keys()) == 1:
                title = (held | own)[block := odd.pop()]
                title = "self-attention" if title == "attention" and _CROSS in held else title
                usual.label, other.label = (
                    f"with{'out' * (block not in each)} {title}" for each in (held, own)
                )


def _recognised(member: Scope | int) -> Iterator[Scope]:
    pending = [member]
    for scope in pending:
        if isinstance(scope, Scope):
            pending += scope.children
            if scope.block:
                yield scope


def _blocks(member: Scope | int) -> dict[str, str]:
    """The title of each kind of block inside."""
    found: dict[str, str] = {}
    for scope in _recognised(member):
        kind = _CROSS if scope.facts.get("cross") else str(scope.block)
        found[kind] = scope.detail if scope.origin == "declared" else scope.name
    return found


def _window(member: Scope | int) -> object:
    """Of its first attention that has one."""
    return next(filter(None, (scope.facts.get("window") for scope in _recognised(member))), None)

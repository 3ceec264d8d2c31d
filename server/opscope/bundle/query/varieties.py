"""How the members of a repeat differ, in the side panel."""

from opscope.bundle.page_types import DepartureView, VariantView, VarietyView
from opscope.bundle.query.boxes import link
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.frames import Place
from opscope.structure.tree import Departure, Variant

_MAX_VARIANTS = 40
_MAX_MEMBERS = 12
_MAX_NODES = 3


def variety_view(visible: Visible, place: Place) -> VarietyView | None:
    frame, _, scope = place
    tree = visible.tree
    own = None if scope in tree.varieties else tree.variants.get(scope)
    repeat = scope if own is None else tree.parent.item(scope)
    if (variety := tree.varieties.get(repeat)) is None:
        return None
    members = (tree.parent == repeat).nonzero()[0].tolist()

    def departure_view(departure: Departure, is_placed: bool) -> DepartureView:
        nodes = departure.nodes[: _MAX_NODES * is_placed]
        return {
            "kind": departure.kind,
            "what": departure.what,
            "where": departure.where,
            "value": departure.value,
            "usual": departure.usual,
            "nodes": [link(visible, Place(frame, False, node)) for node in nodes],
        }

    def variant_view(number: int, variant: Variant) -> VariantView:
        listed = (Place(frame, True, members[position]) for position in variant.members[:_MAX_MEMBERS])
        return {
            "number": number,
            "label": variant.label,
            "count": len(variant.members),
            "members": [link(visible, member) for member in listed],
            # The operators are those of one member, and would lead out of any other.
            "departures": [departure_view(each, own is None) for each in variant.departures],
        }

    numbers = range(len(variety.variants)) if own is None else [own]
    return {
        "variants": [variant_view(number, variety.variants[number]) for number in numbers[:_MAX_VARIANTS]],
        "more_variants": max(len(numbers) - _MAX_VARIANTS, 0),
        "indices": [departure_view(each, False) for each in variety.indices],
        "uncompared": variety.uncompared[:_MAX_MEMBERS],
    }

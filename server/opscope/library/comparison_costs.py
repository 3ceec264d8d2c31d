"""What each side of a comparison costs."""

from opscope.bundle.compare.costs import summed
from opscope.bundle.page_types import AnalysisView, CostComparison, Costs, TreeName
from opscope.library.bundles import Bundles
from opscope.library.entries import Entry


async def costs(
    bundles: Bundles, entry: Entry, dims: dict[str, int], tree: TreeName, scope: str | None
) -> CostComparison:
    """Of both models, or of their parts in a scope. New sizes need no new comparison, so read no weights."""
    assert entry.sides
    parts = (
        await bundles.ask(entry, lambda bundle: bundle.projection(tree).sides(scope))
        if scope
        else (None, None)
    )

    async def of(side: Entry, nodes: list[int] | None) -> tuple[AnalysisView, Costs]:
        return await bundles.ask_analysed(
            side,
            dims,
            lambda _, overlay: (
                overlay.summary,
                overlay.summary["totals"] if nodes is None else summed(overlay, nodes),
            ),
        )

    (a, before), (b, after) = [await of(side, nodes) for side, nodes in zip(entry.sides, parts, strict=True)]
    symbols = list(dict.fromkeys(a["symbols"] + b["symbols"]))
    shapes = list((dict(a["shapes"]) | dict(b["shapes"])).items())
    return {
        "symbols": symbols,
        "shapes": shapes,
        "errors": a["errors"] + b["errors"],
        "before": before,
        "after": after,
    }

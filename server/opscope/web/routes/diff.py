"""Comparing two models."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Path, Query, Request, Response

from opscope.bundle import page_types
from opscope.bundle.documents import diff_schema
from opscope.library import comparison_costs, comparisons
from opscope.library.errors import UnknownModel
from opscope.web.context import Dims, ModelId, TheSite
from opscope.web.problems import documented
from opscope.web.routes import download
from opscope.web.routes.receive import unless_disconnected

router = APIRouter(responses=documented(403, 404, 422, 503, 507))

OtherId = Annotated[str, Path(description="The `id` of the later model.")]
StructureOnly = Annotated[bool, Query(description="Leave out names and the values of learned weights.")]


@router.get(
    "/api/v1/models/{model_id}/diff/{other_id}", response_model=diff_schema.DiffDocument, tags=["Public"]
)
async def get_diff(
    request: Request,
    site: TheSite,
    model_id: ModelId,
    other_id: OtherId,
    dims: Dims,
    structure_only: StructureOnly = False,
) -> Response:
    """What changed from the first model to the second."""
    library = site.library
    entry = comparisons.of(await library.get(model_id), await library.get(other_id))
    async for _ in request.stream():  # so that the next message can only be a disconnection
        pass
    compare = library.bundles.compare
    return await download.written(
        library.scratch,
        lambda target: unless_disconnected(request, compare(entry, target, "document", dims, structure_only)),
    )


@router.get("/api/page/models/{model_id}/comparison", response_model=page_types.Comparison, tags=["Internal"])
async def comparison(site: TheSite, model_id: ModelId) -> Response:
    """The summary of the comparison whose id is `{a}~{b}`."""
    entry = await site.library.viewed(model_id, fresh=False)
    if not entry.sides:
        raise UnknownModel
    names = comparisons.names(*entry.sides)
    body = await site.library.bundles.ask(entry, lambda bundle: msgspec.json.encode(bundle.comparison(names)))
    return Response(body, media_type="application/json", headers={"Cache-Control": "no-store"})


@router.get(
    "/api/page/models/{model_id}/costs/comparison",
    response_model=page_types.CostComparison,
    tags=["Internal"],
)
async def cost_comparison(
    site: TheSite,
    model_id: ModelId,
    dims: Dims,
    tree: page_types.TreeName = "full",
    scope: Annotated[str | None, Query(description="The `id` of a scope of the comparison.")] = None,
) -> Response:
    """What the two models of a comparison cost with these sizes, in all or in one scope."""
    entry = await site.library.viewed(model_id, fresh=False)
    if not entry.sides:
        raise UnknownModel
    body = msgspec.json.encode(await comparison_costs.costs(site.library.bundles, entry, dims, tree, scope))
    return Response(body, media_type="application/json", headers={"Cache-Control": "no-store"})

"""The routes that only Opscope's own pages use. Answers about a graph are encoded as they come."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, cast, get_args

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.routing import APIRoute

from opscope.bundle import Bundle, Overlay, Projection, page_types
from opscope.library import trash_policy
from opscope.library.entries import Entry
from opscope.library.errors import UnknownModel
from opscope.web import first_view
from opscope.web.context import Dims, ModelId, Site, TheCaller, TheSite
from opscope.web.problems import documented
from opscope.web.schemas.models import MarksRequest, Progress, ScopesRequest, StartInfo

_MOST_BODY_BYTES = 2**24
_NOISE = "|".join(get_args(page_types.NoiseName))


class _SmallBodyRoute(APIRoute):
    """FastAPI reads a JSON body into memory whole, so its size is checked first."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            if "transfer-encoding" in request.headers:
                raise HTTPException(411, "The request needs a Content-Length.")
            if int(request.headers.get("content-length", 0)) > _MOST_BODY_BYTES:
                raise HTTPException(413, f"The request is larger than {_MOST_BODY_BYTES:,} bytes.")
            return await handle(request)

        return checked


router = APIRouter(
    prefix="/api/page", tags=["Internal"], route_class=_SmallBodyRoute, responses=documented(403, 404, 422)
)


@dataclass
class _View:
    """One model, with a choice of tree and of what is hidden."""

    site: Site
    model_id: str
    tree: page_types.TreeName
    hide: frozenset[page_types.NoiseName] | None
    dims: dict[str, int] | None  # None asks for no analysis

    def of(self, bundle: Bundle) -> Projection:
        return bundle.projection(self.tree, bundle.default_hide if self.hide is None else self.hide)

    async def answer(self, question: Callable[[Projection], object]) -> Response:
        library = self.site.library
        if self.dims is None:
            entry = await library.viewed(self.model_id, fresh=False)
            return await _answer(self.site, entry, lambda bundle: question(self.of(bundle)))
        entry = await library.get(self.model_id, fresh=False)  # a comparison has no analysis
        return await _analysed_answer(
            self.site, entry, self.dims, lambda bundle, overlay: question(self.of(bundle).analysed(overlay))
        )


async def _view(
    site: TheSite,
    model_id: ModelId,
    dims: Dims,
    analysed: bool = False,
    tree: page_types.TreeName = "full",
    hide: Annotated[
        str | None,
        Query(
            pattern=f"^(({_NOISE})(,({_NOISE}))*)?$",
            description="Switches, separated by commas. Absent: the model's default. Empty: none.",
        ),
    ] = None,
) -> _View:
    names = None if hide is None else frozenset(hide.split(",")) - {""}
    return _View(
        site,
        model_id,
        tree,
        cast("frozenset[page_types.NoiseName] | None", names),
        dims if analysed else None,
    )


View = Annotated[_View, Depends(_view)]
BoxId = Annotated[str, Query(alias="id")]


async def _answer(site: Site, entry: Entry, question: Callable[[Bundle], object]) -> Response:
    return _json(await site.library.bundles.ask(entry, lambda bundle: msgspec.json.encode(question(bundle))))


async def _analysed_answer(
    site: Site, entry: Entry, dims: dict[str, int], question: Callable[[Bundle, Overlay], object]
) -> Response:
    ask = site.library.bundles.ask_analysed
    return _json(await ask(entry, dims, lambda *opened: msgspec.json.encode(question(*opened))))


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json", headers={"Cache-Control": "no-store"})


@router.get("/models/{model_id}/overview", response_model=page_types.Overview)
async def overview(view: View) -> Response:
    """All that the first picture needs. Waits while the model is being read."""
    if view.dims is not None:
        return await view.answer(Projection.overview)
    library = view.site.library
    entry = await library.viewed(view.model_id)
    is_default = view.tree == "full" and view.hide is None
    early = await first_view.from_build(library, entry) if is_default else None
    return _json(early or await first_view.from_bundle(library, entry, view.of))


@router.get("/models/{model_id}/analysis", response_model=page_types.AnalysisView)
async def analysis(site: TheSite, model_id: ModelId, dims: Dims) -> Response:
    """Totals and findings. Waits for the analysis, which other routes then add with `analysed`."""
    entry = await site.library.get(model_id, fresh=False)
    return await _analysed_answer(site, entry, dims, lambda _, overlay: overlay.summary)


@router.get("/models/{model_id}/scan")
async def scan(site: TheSite, model_id: ModelId) -> bool:
    """Waits while the weights are searched for NaN. True if the analysis may have more to say afterwards."""
    return bool(await site.library.bundles.scan(await site.library.get(model_id, fresh=False)))


@router.post("/models/{model_id}/scopes", response_model=list[page_types.ScopeView])
async def scopes(view: View, body: ScopesRequest) -> Response:
    """The children and edges of some scopes; with `deep`, also of every scope inside them."""
    return await view.answer(lambda projection: projection.scopes(body.ids, deep=body.deep))


@router.get("/models/{model_id}/details", response_model=page_types.Details)
async def details(
    view: View, box_id: Annotated[str | None, Query(alias="id")] = None, name: str | None = None
) -> Response:
    """A node or scope by its `id`, or the first operator with this `name`."""
    if box_id is not None and name is None:
        return await view.answer(lambda projection: projection.details(box_id))
    if name is not None and box_id is None:
        return await view.answer(lambda projection: projection.details(projection.first_named(name)))
    raise HTTPException(422, "Give either `id` or `name`.")


@router.get("/models/{model_id}/tensor", response_model=page_types.TensorDetails)
async def tensor(view: View, key: str) -> Response:
    """A tensor with its producer and consumers."""
    return await view.answer(lambda projection: projection.tensor(key))


@router.get("/models/{model_id}/search", response_model=page_types.SearchResult)
async def search(view: View, q: str, regex: bool = False) -> Response:
    """The best matches of a query."""
    return await view.answer(lambda projection: projection.search(q, regex))


@router.post("/models/{model_id}/marks", response_model=page_types.Marks)
async def marks(view: View, body: MarksRequest) -> Response:
    """Which boxes of some scopes a search or a trace touches."""
    if (query := body.search) and not body.trace:
        return await view.answer(lambda projection: projection.mark_search(query.q, query.regex, body.scopes))
    if (trace := body.trace) and not body.search:
        return await view.answer(
            lambda projection: projection.mark_trace(trace.id, trace.direction, trace.to, body.scopes)
        )
    raise HTTPException(422, "Give either `search` or `trace`.")


@router.get("/models/{model_id}/documentation", response_model=page_types.OperatorDoc)
async def documentation(site: TheSite, model_id: ModelId, box_id: BoxId) -> Response:
    """What an operator does, from its operator set's own documentation."""
    entry = await site.library.viewed(model_id, fresh=False)
    return await _answer(site, entry, lambda bundle: bundle.documentation(box_id))


@router.get("/start")
async def start(site: TheSite) -> StartInfo:
    """What the start page shows besides the library."""
    days = await site.library.read(trash_policy.days)
    return StartInfo(
        max_file_bytes=site.settings.max_file_bytes,
        trash_days=days,
        examples=site.examples,
        hub=site.library.hub.is_allowed,
    )


@router.get("/progress/{token}")
async def progress(site: TheSite, caller: TheCaller, token: str) -> Progress:
    """How far an upload (by its `X-Progress-Token` header) or the reading of a model (by its id) has come."""
    if token in site.uploads:
        return site.uploads[token]
    answer = Progress(stage="idle", done=None)
    with contextlib.suppress(UnknownModel):
        entry = await site.library.viewed(token)
        seen = all(caller.sees(side.id, side.project) for side in entry.sides or [entry])
        if seen and (report := site.library.bundles.progress(entry)):
            answer.follow(report)
    return answer

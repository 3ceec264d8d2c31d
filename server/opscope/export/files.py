"""From a model and a request to a file's bytes."""

from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from opscope import analysis, bundle, formats
from opscope.bundle import BadQuery, UnknownId
from opscope.bundle.documents import graph_json
from opscope.bundle.page_types import AnalysisView
from opscope.export import embedded, excerpt, opening, page, parts
from opscope.export.request import ExportError, Request
from opscope.ir import Model
from opscope.ir.collector import collector_off
from opscope.structure.tree import Structure

_MAX_SYMBOLS_LISTED = 8


def render(name: str, model: Model, structure: Structure, request: Request) -> bytes:
    """Raises `ExportError`."""
    with TemporaryDirectory(prefix="opscope-") as work, collector_off():
        return write(name, model, structure, request, Path(work))


def write(name: str, model: Model, structure: Structure, request: Request, work: Path) -> bytes:
    """`work` is a folder for what is made on the way."""
    if request.to == "json":
        return msgspec.json.encode(graph_json.to_dict(model, structure, request.dims)) + b"\n"
    part, request = _part(model, structure, request)
    if writer := next(filter(None, (format.writers.get(request.to) for format in formats.built_in())), None):
        analysed = analysis.run(model, structure, request.dims)
        return writer()(excerpt.of(model, analysed, None if request.scope is None else part))
    if request.to == "html":
        embedded.check_size(len(model.nodes) if request.scope is None else len(part.nodes()))
    try:
        return _view(name, model, structure, part, request, work / "overlay")
    except (BadQuery, UnknownId) as error:
        raise ExportError(str(error)) from error


def _part(model: Model, structure: Structure, request: Request) -> tuple[parts.Part, Request]:
    """The full tree dissolves some of the file's own scopes. Those are taken from the declared tree."""
    declared = msgspec.structs.replace(request, tree="declared")
    if request.tree == "declared":
        return parts.find(model, structure.declared, request.scope), request
    try:
        return parts.find(model, structure.full, request.scope), request
    except parts.NoSuchScope:
        return parts.find(model, structure.declared, request.scope), declared


def _view(
    name: str, model: Model, structure: Structure, part: parts.Part, request: Request, work: Path
) -> bytes:
    opened = bundle.in_memory(model, structure)
    plain = opened.projection(request.tree, request.hide)
    scopes = opening.open_scopes(plain, part.id, request)  # first, since it may refuse
    opened.write_overlay(analysis.run(model, structure, request.dims), work)
    overlay = opened.overlay(work)
    projection = plain.analysed(overlay)
    if request.to == "html":
        answers = embedded.collect(opened, projection, overlay.summary, model, part)
        address = page.address_of(scopes, part.id == model.graphs[model.main].id, request)
        return page.write(
            name, answers, address if request.address is None else request.address, request.theme
        )

    _check_colour(overlay.summary, request)

    from opscope.export import figure, raster  # two native libraries that nothing else needs

    unframed = opening.unframed(plain, part.id, request)
    drawn = figure.draw(projection.scopes(scope["id"] for scope in scopes), unframed, request)
    if request.to == "pdf":
        return figure.pdf(drawn)
    return drawn.svg.encode() if request.to == "svg" else raster.png(drawn)


def _check_colour(summary: AnalysisView, request: Request) -> None:
    """A figure has no room to explain why its boxes are grey."""
    totals = summary["totals"]
    formulas = {"macs": totals.get("macs_formula"), "activation_bytes": totals.get("activation_formula")}
    unbound = [symbol for symbol in summary["symbols"] if symbol not in request.dims]
    if formulas.get(request.colour) and unbound:
        flags = " ".join(f"--dim {symbol}=N" for symbol in unbound[:_MAX_SYMBOLS_LISTED])
        raise ExportError(f"colouring by {request.colour} needs the symbols' sizes; add {flags}")
    if request.colour == "device" and not summary["has_devices"]:
        raise ExportError("the model names no devices to colour by")

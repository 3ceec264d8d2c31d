"""A state dictionary, a whole module or a training checkpoint, as the tree of its names."""

from collections.abc import Iterator
from typing import Any

from opscope import checkpoints
from opscope.formats.pytorch import listing, modules, objects
from opscope.formats.pytorch.containers import Container
from opscope.formats.pytorch.listing import Found, Listing
from opscope.ir import Finding, Model
from opscope.parsing import values
from opscope.parsing.assembly import quoted

_EXPORT = "For a graph, save it with torch.export.save or torch.jit.save, or give it to opscope.show."
_WEIGHTS_ONLY = f"A PyTorch checkpoint holds weights, and not the code that connects them. {_EXPORT}"
_NO_FORWARD = f"A saved module holds its parts, and not the code of its forward(). {_EXPORT}"
_MOST_SECTIONS = 40


def read(container: Container, root: Any, reason: str = "") -> Model:
    found = Listing(container, root)
    found.settle()
    reason = reason or (_NO_FORWARD if found.modules else _WEIGHTS_ONLY)
    entries = listing.entries(container, found.tensors)
    model = checkpoints.names_model("pytorch", entries, reason, container.source.limits)
    modules.arrange(model, found)
    if found.prefix:
        model.metadata["Weights under"] = values.text(found.prefix[:-1])
    if "Model class" not in model.metadata or found.prefix:
        model.metadata = dict(_settings(root)) | model.metadata
    model.findings += cut_short(list(enumerate(found.tensors)))
    return model


def cut_short(by_node: list[tuple[int, Found]]) -> list[Finding]:
    short = [(node, found) for node, found in by_node if found.view.storage and not found.view.is_whole]
    if not short:
        return []
    node, first = short[0]
    others = f" and of {len(short) - 1:,} more tensors" if short[1:] else ""
    return [Finding("weight-size", "error", f"The file lacks bytes of {quoted(first.name)}{others}.", node)]


def _settings(root: Any) -> Iterator[tuple[str, str]]:
    """Such as the epoch, and the arguments of the training script."""
    found = objects.fields(root)
    yield from ((key, values.text(str(value))) for key, value in objects.settings(found))
    for key, section in list(found.items())[:_MOST_SECTIONS]:
        parts = objects.fields(section)
        if "_modules" not in parts and (listed := [f"{k}={v!s:.200}" for k, v in objects.settings(parts)]):
            yield key, values.text(", ".join(listed))

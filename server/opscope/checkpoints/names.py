"""A model that is only the tree of its tensors' names."""

import re
from collections.abc import Iterable
from functools import lru_cache

from opscope.checkpoints.entries import Entry
from opscope.ir import Finding, Limits, Model, Node
from opscope.parsing.assembly import quoted
from opscope.parsing.limits import enforce

_SEPARATOR = re.compile(r"[./]")


def names_model(format: str, entries: Iterable[Entry], reason: str, limits: Limits) -> Model:
    """`reason` is a sentence that says why there is no graph. Ids come from the order of `entries`."""
    model = Model(format, provenance="names", provenance_reason=reason)
    main = model.add_graph("main")
    uncounted: list[int] = []
    for entry in entries:
        path = scopes_of(entry.name[: max(entry.name.rfind("."), entry.name.rfind("/"), 0)])
        enforce(limits, "max_nesting", len(path))
        enforce(limits, "max_operators", len(model.nodes) + 1)
        index = model.add(main, Node("weight", entry.name, outputs=[entry.value()], path=path))
        if entry.is_uncounted:
            uncounted.append(index)
        for scale in entry.scales:
            model.add(main, Node("weight", scale.name, outputs=[scale.value("scale")], path=path))
    if uncounted:
        others = f" and {len(uncounted) - 1:,} more tensors are" if uncounted[1:] else " is"
        message = (
            f"{quoted(model.nodes[uncounted[0]].name)}{others} packed in a way that is not read, "
            "so the model has more parameters than are counted."
        )
        model.findings.append(Finding("unknown-weights", "warning", message, uncounted[0]))
    return model


@lru_cache(maxsize=4096)
def scopes_of(module: str) -> tuple[str, ...]:
    """A number keeps its container's name, as in exports: `model`, `layers.0`, `mlp`."""
    scopes: list[list[str]] = []
    for atom in filter(None, _SEPARATOR.split(module)):
        if atom.isdecimal() and scopes and not scopes[-1][-1].isdecimal():
            scopes[-1].append(atom)
        else:
            scopes.append([atom])
    return tuple(map(".".join, scopes))

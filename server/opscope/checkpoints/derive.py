"""From a description to a graph or, failing that, to the tree of names."""

import math
from collections import Counter

from opscope.checkpoints.binding import Binding
from opscope.checkpoints.builder import Builder
from opscope.checkpoints.description import Description, NotDerivable
from opscope.checkpoints.entries import Entry
from opscope.checkpoints.families import FAMILIES
from opscope.checkpoints.families.family import Family
from opscope.checkpoints.names import names_model
from opscope.checkpoints.settings import Settings
from opscope.ir import Finding, Limits, Model, ReadError
from opscope.parsing.assembly import quoted

_FLOATS = ("float32", "float16", "bfloat16", "float64")


def described_model(format: str, description: Description, limits: Limits) -> Model:
    """Raises ReadError if there is neither a graph nor a tensor to show."""
    try:
        return _derived(format, description, limits)
    except NotDerivable as cause:
        return undescribed_model(format, description, str(cause), limits)


def undescribed_model(format: str, description: Description, cause: str, limits: Limits) -> Model:
    """For a format that knows a `cause` of its own, worded as NotDerivable's."""
    if not description.tensors:
        raise ReadError(f"there are no weights to list, and no graph is derived, because {cause}")
    return names_model(format, description.tensors, f"No graph is derived, because {cause}.", limits)


def _derived(format: str, description: Description, limits: Limits) -> Model:
    family = FAMILIES.get(description.family)
    if family is None:
        raise NotDerivable(f"the architecture {quoted(description.family)} is not among those that are known")
    if description.architecture and description.architecture not in family.classes:
        raise NotDerivable(f"the class {quoted(description.architecture)} is not among those that are known")
    causes = []
    for architecture in _candidates(description, family):
        try:
            return _built(format, description, family, architecture, limits)
        except NotDerivable as cause:
            causes.append(cause)
    raise causes[0]


def _candidates(description: Description, family: Family) -> list[str]:
    """sentence-transformers saves a model without its head, and may leave the class as it was."""
    if not description.architecture:
        return list(family.classes)
    names = (entry.known_as or entry.name for entry in description.tensors or ())
    is_bare = description.tensors and not any(name.startswith(f"{family.base}.") for name in names)
    return [description.architecture, *([family.bare] if is_bare and family.bare else [])]


def _built(format: str, description: Description, family: Family, architecture: str, limits: Limits) -> Model:
    dtype = _dtype(description)
    binding = Binding(description, dtype, family.base, family.renames)
    builder = Builder(format, binding, dtype, description.conversions, limits)
    settings = Settings(description.settings, family.defaults)
    settings.expect(**family.fixed)
    settings.ignore(family.ignored)
    settings.check_code(family.adopted)
    family.classes[architecture](builder, settings)
    settings.check_all_read()
    _add_leftovers(builder, binding.leftovers())
    model = builder.finish()
    model.metadata["Architecture"] = architecture
    model.provenance_reason = f"The graph is derived from the configuration of {architecture}. " + (
        "Every stored tensor was checked against it."
        if binding.has_tensors
        else "There are no weights, so their sizes come from the configuration too."
    )
    return model


def _dtype(description: Description) -> str:
    if description.dtype in _FLOATS:
        return description.dtype
    elements: Counter[str] = Counter()
    for entry in description.tensors or ():
        if entry.type.dtype in _FLOATS and not entry.is_buffer():
            elements[entry.type.dtype] += math.prod(s for s in entry.type.shape or () if isinstance(s, int))
    return elements.most_common(1)[0][0] if elements else "float32"


def _add_leftovers(builder: Builder, leftovers: list[Entry]) -> None:
    if not leftovers:
        return
    first = len(builder.model.nodes)
    with builder.scope("unused"):
        for entry in leftovers:
            with builder.scope(entry.name.rpartition(".")[0][:200]):
                for part in (entry, *entry.scales):
                    builder.stored(part, "fixed")
    others = f" and {len(leftovers) - 1:,} more tensors are" if leftovers[1:] else " is"
    message = f"{quoted(leftovers[0].name)}{others} stored, but not among the parameters of this class."
    builder.model.findings.append(Finding("unused-weight", "info", message, first))

"""From a description to a graph or, failing that, to the tree of names."""

from opscope.checkpoints.description import Description
from opscope.checkpoints.names import names_model
from opscope.ir import Limits, Model, ReadError
from opscope.parsing.assembly import quoted


def described_model(format: str, description: Description, limits: Limits) -> Model:
    """Raises ReadError if there is neither a graph nor a tensor to show."""
    cause = f"the architecture {quoted(description.family)} is not known"
    if not description.tensors:
        raise ReadError(f"no graph can be derived, because {cause}, and there are no weights to list")
    return names_model(format, description.tensors, f"No graph is derived, because {cause}.", limits)

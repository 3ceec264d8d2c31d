"""Models from files that hold weights and no graph. docs/reference/derived.md describes both kinds of result.

A format lists its tensors as `Entry` records. With a `Description` of the architecture, `described_model`
derives the graph. Without one, `names_model` gives the tree of names.
"""

from opscope.checkpoints.derive import described_model, undescribed_model
from opscope.checkpoints.description import Description, NotDerivable
from opscope.checkpoints.entries import Entry
from opscope.checkpoints.names import names_model

__all__ = ["Description", "Entry", "NotDerivable", "described_model", "names_model", "undescribed_model"]

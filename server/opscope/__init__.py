"""Opscope: a web viewer for neural-network graphs.

What `__all__` does not name is internal.
"""

from opscope.ir.errors import ReadError
from opscope.pipeline.comparing import Diff, diff
from opscope.pipeline.load import LoadedModel, load
from opscope.pipeline.runs.messages import RunError
from opscope.pipeline.show import show

__all__ = ["Diff", "LoadedModel", "ReadError", "RunError", "diff", "load", "show"]

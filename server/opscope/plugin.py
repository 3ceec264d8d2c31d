"""All that another package needs to add a format. See docs/reference/formats.md."""

from opscope.formats.plugins import File, Graph, Reader

__all__ = ["File", "Graph", "Reader"]

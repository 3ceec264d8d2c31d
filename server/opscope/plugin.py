"""All that another package needs to add a format. See docs/formats.md."""

from opscope.readers.plugins import File, Graph, Reader

__all__ = ["File", "Graph", "Reader"]

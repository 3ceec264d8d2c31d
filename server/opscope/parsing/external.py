"""Tensors whose data lies in other files. Those are looked for and never opened."""

from opscope.ir import Weight, model_files
from opscope.parsing.assembly import Assembly, quoted

_MAX_LISTED = 1000


class ExternalData:
    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._sizes: dict[str, int | None] = {}  # None for a file that cannot be used
        self._absent: dict[str, None] = {}
        self._outside: dict[str, None] = {}
        self._short: dict[str, None] = {}
        self._unread: dict[str, Weight] = {}  # one for each file, by which its tensors are found again

    def locate(self, location: str, offset: int, length: int | None, needed: int | None = None) -> Weight:
        """With no `length`, the data runs to the file's end. `needed` is the size that its type gives it."""
        if location not in self._sizes:
            self._sizes[location] = self._look_for(location)
        size = self._sizes[location]
        if size is None:
            return self._unread.setdefault(location, Weight())
        if length is None:
            length = size - offset
        if offset < 0 or length < (needed or 0) or offset + length > size:
            self._short[location] = None
            return self._unread.setdefault(location, Weight())
        return Weight(None, offset, length if needed is None else needed, location)

    def _look_for(self, location: str) -> int | None:
        source, size = self._assembly.source, None
        if model_files.is_written_outside(location):
            self._outside[location] = None
            return None
        if source.path and (path := model_files.beside(source.path, location)):
            size = path.stat().st_size
        elif source.path and model_files.leads_outside(source.path, location):
            self._outside[location] = None
        else:
            self._absent[location] = None
        self._assembly.model.named_files[location] = size
        return size

    def report(self) -> None:
        report = self._assembly.report
        if self._absent:
            message = f"The graph is complete, but these weight files are absent: {_listed(self._absent)}."
            report("missing-external-data", "warning", message, self._first_node(self._absent))
        if self._outside:
            message = f"Weights outside the model's folder are never read: {_listed(self._outside)}."
            report("external-data-outside-folder", "error", message, self._first_node(self._outside))
        if self._short:
            message = (
                f"These weight files do not hold the bytes that the model names: {_listed(self._short)}."
            )
            report("external-data-out-of-range", "error", message, self._first_node(self._short))

    def _first_node(self, locations: dict[str, None]) -> int | None:
        unread = {id(self._unread[location]) for location in locations}
        for index, node in enumerate(self._assembly.model.nodes):
            if any(id(value.data) in unread for value in node.outputs):
                return index
        return None


def _listed(locations: dict[str, None]) -> str:
    more = len(locations) - _MAX_LISTED
    return ", ".join(map(quoted, list(locations)[:_MAX_LISTED])) + (f" and {more:,} more" if more > 0 else "")

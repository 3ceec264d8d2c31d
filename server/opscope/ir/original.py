"""Where a model was read from."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

from opscope.ir import model_files
from opscope.ir.limits import Limits

# Gives a range of a file that lies elsewhere, by the file's name, an offset and a length.
Fetch = Callable[[str, int, int], Iterator[bytes]]

# Why an upload's large weights are not on the server: not yet, or by its owner's choice.
Absence = Literal["arriving", "withheld"]
ABSENCES: dict[Absence, str] = {
    "arriving": "the weights are still on their way to the server",
    "withheld": "only the graph is stored, and the weights were kept on their owner's machine",
}


class Original:
    """Make it before reading the model, so that it notices any later change."""

    def __init__(
        self,
        path: Path,
        limits: Limits,
        name: str | None = None,
        alone: bool = False,
        fetch: Fetch | None = None,
    ) -> None:
        """`fetch` gives the values of a model of which `path` is only the outline."""
        self.path = path.absolute()
        self.limits = limits
        self.name = name or self.path.name
        self.alone = alone
        self.fetch = fetch
        self._stamps = self._own_stamps()
        self._named: dict[Path, tuple[int, ...] | None] = {}

    def watch(self, named_files: Iterable[str]) -> None:
        """The files that the model names, which only reading it tells."""
        folder = self.path if self.path.is_dir() else self.path.parent
        self._named = _stamps(folder / name for name in named_files)

    def has_changed(self) -> bool:
        return self._own_stamps() != self._stamps or _stamps(self._named) != self._named

    def _own_stamps(self) -> dict[Path, tuple[int, ...] | None]:
        try:
            return _stamps(model_files.files_of(self.path, ()))
        except (OSError, ValueError):  # reading it says why
            return {}


def _stamps(paths: Iterable[Path]) -> dict[Path, tuple[int, ...] | None]:
    # Without the time of the last change of status: a server links to its originals while others read them.
    return {path: (stamp := model_files.stamp(path)) and stamp[:2] for path in paths}

"""Where a model was read from."""

from pathlib import Path

from opscope.ir.limits import Limits


class Original:
    """Make it before reading the model, so that it notices any later change."""

    def __init__(self, path: Path, limits: Limits, name: str | None = None, alone: bool = False) -> None:
        self.path = path.absolute()
        self.limits = limits
        self.name = name or self.path.name
        self.alone = alone
        self._stamps = self._read_stamps()

    def has_changed(self) -> bool:
        return self._read_stamps() != self._stamps

    def _read_stamps(self) -> set[tuple[int, int, int]] | None:
        """Of a file, or of a folder's own entries, among which is the file that an exporter writes anew."""
        try:
            found = (
                [path.lstat() for path in self.path.iterdir()] if self.path.is_dir() else [self.path.stat()]
            )
        except (OSError, ValueError):
            return None
        return {(status.st_ino, status.st_size, status.st_mtime_ns) for status in found}

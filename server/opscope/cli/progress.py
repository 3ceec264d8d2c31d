"""A progress bar for bytes, on standard error."""

import sys
import time

import click
from pydantic import ByteSize

_CELLS = 24
_TERMINAL_SECONDS = 0.1
_LOG_SECONDS = 5  # a CI log keeps every line


class ByteBar:
    """Redraws itself on a terminal, and elsewhere adds a line now and then."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._redraws = sys.stderr.isatty()
        self._shown_at = time.monotonic()
        self._line_open = False

    def advance(self, count: int) -> None:
        if not count:
            return
        self._done += count
        pause = _TERMINAL_SECONDS if self._redraws else _LOG_SECONDS
        if self._done == self._total or time.monotonic() - self._shown_at >= pause:
            self._show()

    def go_to(self, done: int) -> None:
        self._done = done

    def close(self) -> None:
        if self._line_open:
            self._line_open = False
            click.echo(err=True)

    def _show(self) -> None:
        bar = ("#" * (_CELLS * self._done // self._total)).ljust(_CELLS, "-")
        line = f"[{bar}] {100 * self._done // self._total:3}% {_size(self._done):>8} of {_size(self._total)}"
        click.echo(f"\r{line}" if self._redraws else line, err=True, nl=not self._redraws)
        self._line_open = self._redraws
        self._shown_at = time.monotonic()


def _size(count: int) -> str:
    return ByteSize(count).human_readable(decimal=True, separator=" ")

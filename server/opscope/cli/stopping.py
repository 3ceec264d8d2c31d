"""Lets a command that is told to stop remove its temporary files, as it does after Ctrl-C."""

import os
import signal
import sys
from types import FrameType

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def unwind_on_signals() -> None:
    for number in _SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # not one that `nohup` ignores
            signal.signal(number, _unwind)


def _unwind(number: int, _frame: FrameType | None) -> None:
    for other in _SIGNALS:  # `timeout` sends two, and the second must not cut the tidying short
        signal.signal(other, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or a last write could wait for a stalled reader
    sys.exit(128 + number)

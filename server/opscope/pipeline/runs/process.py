"""Starts the process that runs a model, and watches its time and memory."""

import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import msgspec

from opscope.ir import ReadError
from opscope.pipeline import platform
from opscope.pipeline.messages import past_limit
from opscope.pipeline.runs import messages
from opscope.pipeline.runs.messages import (
    Caps,
    Done,
    Failed,
    Job,
    Order,
    OutOfMemory,
    Progress,
    Reply,
    RunError,
)

CHECK_SECONDS = 0.05
_REPLIES: msgspec.json.Decoder[Reply] = msgspec.json.Decoder(Reply)


class Process:
    """Starts at once. Leaving the `with` ends it, and so does the end of the thread that made it."""

    def __init__(self, job: Job, caps: Caps, work: Path) -> None:
        self._caps = caps
        self._deadline = time.monotonic() + caps.seconds
        (work / messages.ORDER).write_bytes(msgspec.json.encode(Order(job, caps)))
        self._process = subprocess.Popen(
            # -P, since the working folder may hold a stranger's model, and nothing is to be imported from it.
            [sys.executable, "-P", "-m", "opscope.pipeline.runs.child", str(work)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=platform.worker_environment() | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C reaches the parent alone, which then tidies up
        )
        self.done = 0.0
        self._outcome: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        self._listener = threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True)
        self._listener.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.join()

    def wait(self, on_progress: Callable[[float], None] = lambda _: None) -> None:
        while not self.has_ended(CHECK_SECONDS):
            on_progress(self.done)

    def has_ended(self, patience: float = 0) -> bool:
        """To be asked often, since it also watches the limits. Raises RunError or ReadError if it failed."""
        with suppress(queue.Empty):
            self._conclude(self._outcome.get(timeout=patience))
            return True
        if time.monotonic() > self._deadline:
            excess = f"the run takes longer than {self._caps.seconds:g} s"
            raise RunError(past_limit(excess, "max_run_seconds"))
        if platform.memory_used(self._process.pid) > self._caps.memory_bytes:
            self._conclude(OutOfMemory())
        return False

    def _conclude(self, reply: Reply | None) -> None:
        match reply:
            case Done():
                return
            case OutOfMemory():
                excess = f"the run takes more than {self._caps.memory_bytes:,} bytes of memory"
                raise RunError(past_limit(excess, "max_run_bytes"))
            case Failed(message, None):
                raise RunError(message)
            case Failed(message, file):
                raise ReadError(message, file=file)
        self._process.kill()  # in case it only closed its output
        ended = platform.describe_exit(self._process.wait()).replace("max_worker_bytes", "max_run_bytes")
        raise RunError(f"the process that ran the model {ended}")

    def _listen(self, replies: IO[bytes]) -> None:
        outcome = None
        with replies, suppress(msgspec.DecodeError):
            for reply in map(_REPLIES.decode, replies):
                if not isinstance(reply, Progress):
                    outcome = reply
                    break
                self.done = reply.done
        if outcome is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)  # so that its own status is told
        self._outcome.put(outcome)

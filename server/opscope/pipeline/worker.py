"""A worker process: takes jobs on standard input and replies on standard output."""

import errno
import gc
import os
import queue
import signal
import sqlite3
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable
from pathlib import Path

import msgspec

from opscope.ir import ReadError
from opscope.pipeline import platform
from opscope.pipeline.messages import (
    IN_BACKGROUND,
    Build,
    Caps,
    DamagedBundle,
    DiskFull,
    Job,
    Need,
    ReadWeight,
    Ready,
    Reply,
    ScanValues,
    Sketch,
    Unreadable,
    out_of_memory,
)

# The server stops a worker that passes its cap. The kernel's limit, for a single large allocation, lies this
# much higher, because native code that is refused memory crashes or calls the file damaged.
_MEMORY_MARGIN_BYTES = 2**28
_MOST_KEPT_BYTES = 2**26  # of what its jobs have freed, and the allocator has not given back
_QUIET_SECONDS = 1  # after starting or a job, for which the processor is left to the server and the page


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server decides when its workers stop
    platform.die_with_parent()
    caps = msgspec.json.decode(sys.argv[1], type=Caps)
    if IN_BACKGROUND in sys.argv[2:] and hasattr(os, "nice"):
        os.nice(5)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not be taken for a reply

    def send(reply: Reply) -> None:
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()

    def ask(need: Need) -> bytes:
        send(need)
        return msgspec.json.decode(inbox.get(), type=bytes)

    gc.disable()  # collecting during a job only rescans the model being built
    from opscope import loading
    from opscope.pipeline import jobs

    unloaded = deque(loading.prepare())
    gc.freeze()
    platform.cap_memory(min(caps.memory_bytes + _MEMORY_MARGIN_BYTES, sys.maxsize))
    most_when_idle = platform.memory_used(os.getpid()) + _MOST_KEPT_BYTES
    send(Ready())
    pause = _QUIET_SECONDS
    while True:
        try:
            line = inbox.get(timeout=pause if unloaded else None)
        except queue.Empty:
            most_when_idle += _preload(unloaded.popleft().preload)
            pause = 0
            continue
        pause = _QUIET_SECONDS
        job: Job = msgspec.json.decode(line, type=Job)
        send(Ready())
        try:
            jobs.perform(job, caps.limits, send, ask)
        except Exception as error:
            send(_explain(error, job, caps))
        gc.collect()
        if platform.memory_used(os.getpid()) > most_when_idle:
            os._exit(0)  # the server starts another, and gives it any job that this one has not taken


def _preload(reader: Callable[[], None]) -> int:
    """While there is no job, so that a later model need not wait for its reader. Returns the bytes taken."""
    before = platform.memory_used(os.getpid())
    try:
        reader()
    except Exception:  # a model that needs it is refused, and the others are read
        traceback.print_exc()
    gc.collect()
    gc.freeze()
    return max(platform.memory_used(os.getpid()) - before, 0)


def _listen(inbox: queue.SimpleQueue[bytes]) -> None:
    for line in sys.stdin.buffer:
        inbox.put(line)
    os._exit(0)  # the pipe closed, so the server is gone


def _explain(error: Exception, job: Job, caps: Caps) -> Reply:
    match (isinstance(error, ReadError) and error.__cause__) or error:
        case MemoryError() | OSError(errno=errno.ENOMEM):
            traceback.clear_frames(error.__traceback__)
            return out_of_memory(caps)
        case OSError(errno=errno.ENOSPC | errno.EDQUOT) | sqlite3.Error(sqlite_errorcode=sqlite3.SQLITE_FULL):
            return DiskFull()
        case sqlite3.DatabaseError() if not isinstance(job, Build):
            traceback.print_exception(error)
            return DamagedBundle()
    if isinstance(error, ReadError):
        return Unreadable(_shareable(error.cause, job), error.line, _shareable(error.file or job.name, job))
    traceback.print_exception(error)
    kind = type(error).__name__
    return Unreadable(f"Opscope failed on it with an internal error ({kind}); the server's log has details")


def _shareable(text: str, job: Job) -> str:
    """Valid Unicode, without the local folders that a library may have quoted."""
    for path in (job.source, job.target) if isinstance(job, Build | ReadWeight | ScanValues | Sketch) else ():
        if (folder := Path(os.fsdecode(path)).parent).name:
            text = text.replace(f"{folder}{os.sep}", "")
    return text.encode(errors="replace").decode()


if __name__ == "__main__":
    main()

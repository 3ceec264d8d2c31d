"""The process that runs a model. It takes one job from a folder, and replies on standard output."""

import errno
import gc
import os
import sys
import tempfile
import traceback
from pathlib import Path

import msgspec

from opscope.ir import ReadError
from opscope.pipeline import platform
from opscope.pipeline.runs import messages
from opscope.pipeline.runs.messages import Done, Failed, Order, OutOfMemory, Progress, Reply, RunError

# The kernel's limit lies above the one that is watched, since it also counts what is reserved and not used.
_MEMORY_MARGIN_BYTES = 2**28


def main() -> None:
    platform.die_with_parent()
    work = Path(sys.argv[1])
    order = msgspec.json.decode((work / messages.ORDER).read_bytes(), type=Order)
    tempfile.tempdir = str(work)  # which is removed even if this process is killed
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not be taken for a reply

    def send(reply: Reply) -> None:
        replies.write(msgspec.json.encode(reply) + b"\n")
        replies.flush()

    gc.disable()  # tensors are freed by their counts, and collecting would only rescan the models
    from opscope.pipeline.runs import jobs

    platform.cap_memory(min(order.caps.memory_bytes + _MEMORY_MARGIN_BYTES, sys.maxsize))
    try:
        jobs.perform(order.job, order.caps.limits, work, lambda done: send(Progress(done)))
        send(Done())
    except Exception as error:
        send(_explain(error))
    os._exit(0)


def _explain(error: Exception) -> Reply:
    match (isinstance(error, ReadError) and error.__cause__) or error:
        case MemoryError() | OSError(errno=errno.ENOMEM):
            return OutOfMemory()
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return Failed("the disk is full")
    if isinstance(error, ReadError):
        return Failed(_valid(error.cause), _valid(error.file or ""))
    if isinstance(error, RunError):
        return Failed(_valid(str(error)))
    traceback.print_exception(error)
    return Failed(f"the run failed with an internal error ({type(error).__name__}); the log has details")


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


if __name__ == "__main__":
    main()

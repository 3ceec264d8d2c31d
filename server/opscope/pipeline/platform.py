"""Every call that differs between operating systems. Only Linux is tested."""

import contextlib
import ctypes
import os
import signal
import sys
from pathlib import Path

_PR_SET_PDEATHSIG = 1


def cap_memory(limit: int) -> None:
    """Cap this process's heap. Read-only mappings, such as a model's weights, do not count."""
    if sys.platform == "linux":  # macOS ignores the limit for mapped heaps, and Windows has none
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        soft = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def memory_used(pid: int) -> int:
    """What `cap_memory` counts of another process, or 0 where that is not known."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            data_pages = int(Path(f"/proc/{pid}/statm").read_bytes().split()[5])
            return data_pages * os.sysconf("SC_PAGE_SIZE")
    return 0


def die_with_parent() -> None:
    """Have the kernel end this process with its parent, even inside native code that never returns."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def describe_exit(status: int) -> str:
    """Why a worker ended, as the rest of "the process that was reading it …"."""
    if sys.platform != "win32" and status < 0:
        if status == -signal.SIGKILL:
            return "was killed, perhaps because the machine ran out of memory"
        if status == -signal.SIGBUS:
            return "crashed, most likely because the file was rewritten meanwhile"
        if status in (-signal.SIGSEGV, -signal.SIGABRT):
            return "crashed, perhaps because it needs more memory than max_worker_bytes allows"
        return f"was ended by a signal ({signal.strsignal(-status)})"
    return f"ended with status {status}"


def sync_file(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make the folder's entries survive a power cut, where the file system offers that."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        with contextlib.suppress(OSError):
            os.fsync(descriptor)
        os.close(descriptor)


def has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in the server's terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))

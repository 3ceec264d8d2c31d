"""How many processes work at once, and how much memory each may take."""

import contextlib
from pathlib import Path, PurePosixPath

_WORKER_BYTES = 16 * 2**30
_LEAST_WORKER_BYTES = 2**28  # a worker needs a quarter of this before it reads anything
_SERVER_BYTES = 2**29


def export_places(workers: int) -> int:
    """How many large exports run at once, each in a process beside the workers."""
    return max(workers // 2, 1)


def run_places(workers: int) -> int:
    """How many runs of a model go on at once, each in a process beside the workers."""
    return max(workers // 2, 1)


def default_worker_bytes(workers: int, root: Path = Path("/"), *, with_runs: bool = False) -> int:
    """So that all processes fit in the container: past its limit, the kernel may end the server too."""
    limits = _container_limits(root)
    processes = workers + export_places(workers) + run_places(workers) * with_runs
    shares = ((limit - _SERVER_BYTES) // processes for limit in limits)
    return max(min([_WORKER_BYTES, *shares]), _LEAST_WORKER_BYTES)


def _container_limits(root: Path) -> list[int]:
    """Of this process's control group and those above it, in version 1 or 2. Other systems have none."""
    try:
        groups = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return []
    limits = []
    for line in groups:
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        group = PurePosixPath(path.lstrip("/"))
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        # A container may see its own group as the top one, under which `path` does not exist.
        for folder in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):  # absent, or "max"
                limits.append(int((root / "sys/fs/cgroup" / controllers / folder / name).read_text()))
    return limits

"""Simulated readers browse a team server, with and without a large upload under way.

.venv-bench/bin/python -m tests.bench.load .venv/bin/opscope
"""

import contextlib
import itertools
import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tests.bench.visitors import Client, Sample, Visitor

READERS = 50
ROUNDS = 3
QUIET_SECONDS = 10
TARGET = 3
Window = tuple[float, float]


def run(opscope: Path) -> str:
    from tests.bench import models  # needs the benchmark's own environment

    browsed = [models.obtain(name) for name in ("scoped-1k", "scoped-10k", "flat-10k")]
    return measure(opscope, browsed, models.obtain("heavy-1g"))


def measure(
    opscope: Path,
    browsed: Sequence[Path],
    heavy: Path,
    readers: int = READERS,
    rounds: int = ROUNDS,
    quiet_seconds: float = QUIET_SECONDS,
) -> str:
    """The same readers go on throughout, while quiet spells and uploads take turns."""
    quiet: list[Window] = []
    busy: list[Window] = []
    with _team_server(opscope) as (url, token), contextlib.closing(Client(url, token)) as client:
        model_ids = [_push(opscope, url, token, path) for path in browsed]
        for model_id in model_ids:
            client.ask("GET", f"/api/page/models/{model_id}/analysis")
        with _browsing(url, token, model_ids, readers) as samples:
            for _ in range(rounds):
                time.sleep(quiet_seconds / 2)  # for the readers to arrive, or the last upload to go
                with _timed(quiet):
                    time.sleep(quiet_seconds)
                with _timed(busy):
                    uploaded = _push(opscope, url, token, heavy)
                # For good, or the next round's bytes would be known and not stored again.
                client.ask("DELETE", f"/api/v1/models/{uploaded}?purge=true")
    return report(samples, quiet, busy, readers, heavy.stat().st_size)


def report(
    samples: Sequence[Sample], quiet: list[Window], busy: list[Window], readers: int, size: int
) -> str:
    lines = [
        f"| {readers} readers | Seconds | Requests | Errors | Scope requests | Median | 95th percentile |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    slow = []
    for title, windows in (("Without an upload", quiet), (f"During {len(busy)} × {size / 1e9:.2f} GB", busy)):
        inside = [sample for sample in samples if any(start <= sample.start < end for start, end in windows)]
        times = [sample.seconds * 1000 for sample in inside if sample.kind == "scope" and not sample.error]
        cells = [
            title,
            f"{sum(end - start for start, end in windows):.1f}",
            len(inside),
            sum(bool(sample.error) for sample in inside),
            len(times),
        ]
        if len(times) > 1:
            slow.append(statistics.quantiles(times, n=20, method="inclusive")[-1])
            cells += [f"{statistics.median(times):.1f} ms", f"{slow[-1]:.1f} ms"]
        else:
            cells += ["–", "–"]
        lines.append(f"| {' | '.join(map(str, cells))} |")
    errors = Counter(f"{sample.kind}: {sample.error}" for sample in samples if sample.error)
    ratio = f"{slow[1] / slow[0]:.2f}×" if len(slow) == 2 else "too few requests"
    lines += [
        "",
        f"95th percentile, with ÷ without: {ratio} (target: {TARGET}× or less). "
        f"Errors in all {len(samples):,} requests: {errors.total()}.",
        *(f"- {count} × {error}" for error, count in errors.most_common(5)),
    ]
    return "\n".join(lines)


@contextlib.contextmanager
def _team_server(opscope: Path) -> Iterator[tuple[str, str]]:
    """With sign-in and a line of log for each request, as a team runs it. Yields its URL and a token."""
    with tempfile.TemporaryDirectory(prefix="opscope-load-") as folder, Path(folder, "log").open("w+") as log:
        data = ["--data-dir", Path(folder, "data")]
        _output([opscope, "user", "add", "reader", "--admin", "--password-stdin", *data], secrets.token_hex())
        token = _output([opscope, "token", "create", "reader", *data])
        command = [opscope, "serve", "--auth", "--no-browser", "--port", "0", *data]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, env=_environment()
        ) as server:
            try:
                announced = re.search(r"(http://\S+)/", server.stdout.readline())
                if not announced:
                    raise SystemExit(f"the server did not start: {Path(log.name).read_text()}")
                yield announced[1], token
            finally:
                server.terminate()


@contextlib.contextmanager
def _browsing(url: str, token: str, model_ids: Sequence[str], count: int) -> Iterator[list[Sample]]:
    """The list is filled once the block ends."""
    stop = threading.Event()
    readers = [Visitor(Client(url, token), model_ids, seed, stop) for seed in range(count)]
    samples: list[Sample] = []
    for reader in readers:
        reader.start()
    try:
        yield samples
    finally:
        stop.set()
        for reader in readers:
            reader.join()
    samples.extend(itertools.chain.from_iterable(reader.samples for reader in readers))


@contextlib.contextmanager
def _timed(windows: list[Window]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    windows.append((start, time.perf_counter()))


def _push(opscope: Path, url: str, token: str, path: Path) -> str:
    return _output([opscope, "push", path, "--server", url], OPSCOPE_TOKEN=token).rpartition("/")[2]


def _output(command: list[object], given: str = "", **variables: str) -> str:
    result = subprocess.run(
        command, input=given, capture_output=True, text=True, env=_environment() | variables
    )
    if result.returncode:
        raise SystemExit(result.stderr)
    return result.stdout.strip()


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("OPSCOPE_")}


if __name__ == "__main__":
    print(run(Path(sys.argv[1])))

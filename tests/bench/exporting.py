"""Times the HTML export of a large model beside its first view."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.bench import models
from tests.bench.targets import Target, ratio
from tests.bench.timing import measure
from tests.bench.viewers import VIEWERS

MODEL = "scoped-100k"


def run(opscope: Path, runs: int, timeout: float) -> Target:
    """The two take turns. The export's clock includes the start of its command."""
    path = models.obtain(MODEL)
    times = []
    for _ in range(runs):
        viewed = measure(VIEWERS["opscope"], path, str(opscope), timeout, None)
        times.append({"export": _processor_seconds(opscope, path), "first view": viewed.get("seconds")})
    print(json.dumps(times), file=sys.stderr)
    ratios = [ratio(each["export"], each["first view"]) for each in times]
    figure = median(filter(None, ratios)) if all(ratios) else None
    return Target(f"Processor time of the HTML export of {MODEL} ÷ its first view", figure, "≤", 4)


def _processor_seconds(opscope: Path, model: Path) -> float | None:
    with TemporaryDirectory(prefix="opscope-bench-") as folder:
        before = os.times()
        failed = subprocess.call([opscope, "export", model, "--to", "html", "-o", Path(folder, "page.html")])
        after = os.times()
    spent = after.children_user + after.children_system - before.children_user - before.children_system
    return None if failed else round(spent, 2)

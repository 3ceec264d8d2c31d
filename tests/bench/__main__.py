"""Time Opscope beside Netron and Model Explorer, from a cold cache, and print each figure with its target."""

import argparse
import json
import subprocess
import sys
from itertools import groupby, product
from pathlib import Path
from statistics import median

from tests.bench import exporting, first_view, interaction, load, models, running
from tests.bench.report import PEERS, Run, report
from tests.bench.targets import Target, verdicts
from tests.bench.timing import measure
from tests.bench.viewers import VIEWERS

PARTS = ("first-view", "interaction", "diff", "export", "run", "by-id", "readers", "load", "crossings")
CORPUS = models.ROOT.parent / "shared" / "corpus"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, help="default: all; with --models, the first")
    parser.add_argument("--models", nargs="+", metavar="MODEL", help=f"paths, or {' '.join(models.NAMES)}")
    parser.add_argument("--viewers", nargs="+", choices=VIEWERS)
    parser.add_argument("--runs", type=int, default=3, help="a peer that fails at first is not run again")
    parser.add_argument("--timeout", type=float, default=90, metavar="SECONDS")
    parser.add_argument("--screenshots", type=Path, metavar="FOLDER")
    parser.add_argument("--opscope", type=Path, required=True, metavar="COMMAND")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if unknown := [
        name for name in args.models or () if name not in models.NAMES and not Path(name).exists()
    ]:
        parser.error(f"no model or file is called {unknown[0]}")
    args.parts = args.parts or (PARTS[:1] if args.models or args.viewers else PARTS)
    return args


def first_views(args: argparse.Namespace) -> list[Run]:
    plan = list(product(args.models, args.viewers or ("opscope", *PEERS))) if args.models else first_view.PLAN
    plan = [(name, viewer) for name, viewer in plan if viewer in (args.viewers or VIEWERS)]
    paths = {name: models.obtain(name) for name, _ in plan}
    runs: list[Run] = []
    for name, pairs in groupby(
        sorted(plan, key=lambda pair: list(paths).index(pair[0])), lambda pair: pair[0]
    ):
        viewers = [viewer for _, viewer in pairs]
        hopeless = set()
        # The viewers take turns, so that a busy spell on the machine falls on them all.
        for turn, viewer in product(range(args.runs), viewers):
            if viewer in hopeless:
                continue
            picture = args.screenshots and args.screenshots / f"{paths[name].stem}-{viewer}.png"
            result = measure(VIEWERS[viewer], paths[name], str(args.opscope), args.timeout, picture)
            runs.append({"model": name, "viewer": viewer, **result})
            print(json.dumps(runs[-1]), file=sys.stderr)
            if viewer in PEERS and not turn and result["status"] != "drawn":
                hopeless.add(viewer)
    return runs


def comparison(python: Path, runs: int) -> Target:
    """Every name differs between the two, so all operators are matched by structure."""
    paths = map(models.obtain, ("scoped-1k", "scoped-100k", "flat-100k"))
    command = [python, "-m", "tests.bench.comparing", *paths]
    times = [json.loads(subprocess.check_output(command)) for _ in range(runs)]
    print(json.dumps(times), file=sys.stderr)
    figure = median(each["diff"] / each["load"] for each in times)
    return Target("Diff of scoped-100k and flat-100k ÷ loading both", figure, "≤", 3)


def bytes_by_id(python: Path) -> Target:
    counted = subprocess.run([python, "-m", "tests.bench.by_id"], stdout=subprocess.PIPE, check=False)
    print(counted.stdout.decode(), end="", file=sys.stderr)
    figure = None if counted.returncode else json.loads(counted.stdout)["bytes"] / 10**6
    return Target("Moved to open GPT-2 by its id", figure, "≤", 1, " MB")


def main() -> int:
    args = arguments()
    python = args.opscope.with_name("python")
    targets: list[Target] = []
    failed = False
    if "first-view" in args.parts:
        runs = first_views(args)
        print(report(runs), end="\n\n", flush=True)
        targets += first_view.targets(runs)
        failed = any(run["status"] != "drawn" for run in runs if run["viewer"] not in PEERS)
    if "interaction" in args.parts:
        targets += interaction.run(str(args.opscope), args.runs, args.timeout)
    if "diff" in args.parts:
        targets.append(comparison(python, args.runs))
    if "export" in args.parts:
        targets.append(exporting.run(args.opscope, args.runs, args.timeout))
    if "run" in args.parts:
        targets += running.run(args.opscope, args.runs)
        failed |= not running.faults(python, CORPUS.parent)
    if "by-id" in args.parts:
        targets.append(bytes_by_id(python))
    if targets:
        print(verdicts(targets), end="\n\n", flush=True)
    if "readers" in args.parts:
        failed |= subprocess.call([python, "-m", "tests.bench.readers"]) != 0
    if "load" in args.parts:
        print(load.run(args.opscope), end="\n\n", flush=True)
    if "crossings" in args.parts and CORPUS.exists():
        failed |= subprocess.call(["npm", "--prefix", "tests/bench/crossings", "start", "--", CORPUS]) != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())

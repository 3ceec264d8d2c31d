"""Time Opscope, Netron and Model Explorer side by side, from a cold cache, and print medians and ratios."""

import argparse
import json
import sys
from itertools import product
from pathlib import Path

from tests.bench import models
from tests.bench.report import PEERS, Run, report
from tests.bench.timing import measure
from tests.bench.viewers import VIEWERS


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    choices = f"paths, or any of {' '.join(models.NAMES)} (default: all of those)"
    parser.add_argument("--models", nargs="+", default=models.NAMES, metavar="MODEL", help=choices)
    parser.add_argument("--viewers", nargs="+", default=list(VIEWERS), choices=VIEWERS)
    parser.add_argument("--runs", type=int, default=3, help="a peer that fails at first is not run again")
    parser.add_argument("--timeout", type=float, default=90, metavar="SECONDS")
    parser.add_argument("--screenshots", type=Path, metavar="FOLDER")
    parser.add_argument("--opscope", default="opscope", metavar="COMMAND")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if unknown := [name for name in args.models if name not in models.NAMES and not Path(name).exists()]:
        parser.error(f"no model or file is called {unknown[0]}")
    return args


def main() -> int:
    args = arguments()
    paths = {name: models.obtain(name) for name in args.models}
    runs: list[Run] = []
    hopeless = set()
    # The viewers take turns, so that a busy spell on the machine falls on them all.
    for name, turn, viewer in product(paths, range(args.runs), args.viewers):
        if (name, viewer) in hopeless:
            continue
        picture = args.screenshots and args.screenshots / f"{paths[name].stem}-{viewer}.png"
        result = measure(VIEWERS[viewer], paths[name], args.opscope, args.timeout, picture)
        runs.append({"model": name, "viewer": viewer, **result})
        print(json.dumps(runs[-1]), file=sys.stderr)
        if viewer in PEERS and not turn and result["status"] != "drawn":
            hopeless.add((name, viewer))
    print(report(runs))
    return any(run["status"] != "drawn" for run in runs if run["viewer"] not in PEERS)


if __name__ == "__main__":
    sys.exit(main())

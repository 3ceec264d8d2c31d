"""`python -m tests.run.proof MODEL...` plants faults in real models, compares them with their optimised
copies, and cuts out their layers. The tests do the same to a small model."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import opscope
from opscope.loading.opened import open_model
from opscope.running import inputs
from opscope.running.subject import Subject
from tests.run import cutting, planting


def layers(children):
    """The members of every repeat."""
    for child in children:
        if child.get("origin") == "repeat":
            yield from (member["id"] for member in child["children"])
        else:
            yield from layers(child.get("children", ()))


def cuts(path, work):
    with open_model(path) as opened:
        feeds = inputs.prepare(Subject(opened), {}, {}, 0).values
    whole = cutting.every_tensor(path, {value.name: data for value, data in feeds.items()})
    model = opscope.load(path)
    scopes = layers(model.to_dict()["graphs"][0]["children"])
    return [cutting.gives_the_same(model.cut(work / "part.onnx", scope=scope)[0], whole) for scope in scopes]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--each", type=int, default=5, help="faults of each kind in each model")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("| Model | Ranked first | Culprits in itself | In its optimised copy | Layers cut right |")
    print("|---|--:|--:|--:|--:|")
    ranked, is_sound = [], True
    for path in args.models:
        with TemporaryDirectory() as folder:
            work = Path(folder)
            moved = [each for each in planting.trials(path, work, args.each, args.seed) if each.moves_output]
            others = (path, planting.optimised(path, work / "optimised.onnx"))
            false = [len(planting.compare(path, other, work)["culprits"]) for other in others]
            right = cuts(path, work)
        for miss in (each for each in moved if not each.ranks_first):
            print(miss, file=sys.stderr)
        first = [each.ranks_first for each in moved]
        cells = [path.name, f"{sum(first)} of {len(first)}", *false, f"{sum(right)} of {len(right)}"]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        ranked += first
        is_sound &= not any(false) and all(right)
    print(f"\nThe planted operator ranks first in {sum(ranked)} of {len(ranked)}. The target is 95%.")
    return int(not is_sound or sum(ranked) < 0.95 * len(ranked))


if __name__ == "__main__":
    sys.exit(main())

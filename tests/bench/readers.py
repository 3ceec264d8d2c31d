"""Times every reader at one size and at ten times that size, to find growth faster than the input.

.venv/bin/python -m tests.bench.readers [--size N] [FORM...]
"""

import argparse
import gc
import sys
import tempfile
import time
from pathlib import Path

from opscope import loading
from opscope.ir import Limits
from tests.bench.formats import FORMS, Net, Op

SIZE = 1000
FACTOR = 10
REPEATS = 2
# Linear growth gives 10 and quadratic growth 100. The processor's caches account for some excess.
WORST_RATIO = 20
LIMITS = Limits(max_archive_members=10**7)


def chain(size):
    ops = [Op(f"net/block{i // 10}/op{i}", [f"t{i}", f"w{i}"], f"t{i + 1}") for i in range(size)]
    return Net(["t0"], [f"w{i}" for i in range(size)], ops, [f"t{size}"])


def backwards(size):
    net = chain(size)
    return net._replace(ops=net.ops[::-1])


def wide(size):
    """Many inputs and outputs, a tensor that everything reads, and an operator that reads everything."""
    ops = [Op(f"op{i}", ["x0", f"x{i}"], f"t{i}") for i in range(size)]
    results = [op.output for op in ops]
    return Net([f"x{i}" for i in range(size)], [], [*ops, Op("all", results, "y")], [*results, "y"])


def one_name(size):
    net = chain(size)
    return net._replace(ops=[op._replace(name="net/op") for op in net.ops])


def dangling(size):
    return chain(size)._replace(weights=[])


def calls(size):
    return chain(size)._replace(functions=tuple(f"f{i}" for i in range(size // 2)))


GRAPHS = (chain, backwards, wide, one_name, dangling, calls)


def seconds_to_read(form, graph, size, repeats):
    """The least processor time, which a busy machine changes little."""
    content = FORMS[form](graph(size))
    times = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        for _ in range(repeats):
            gc.collect()
            start = time.process_time()
            model = loading.read(path, limits=LIMITS)
            times.append(time.process_time() - start)
            assert sum(node.kind == "op" for node in model.nodes) >= size, (form, graph.__name__)
            del model
    return min(times)


def measure(forms=FORMS, size=SIZE, repeats=REPEATS):
    """For each form and graph, the seconds at both sizes."""
    loading.preload()
    return {
        form: [[seconds_to_read(form, graph, n, repeats) for n in (size, size * FACTOR)] for graph in GRAPHS]
        for form in forms
    }


def report(times, size):
    """A Markdown table, and whether every reader keeps up."""
    titles = [graph.__name__.replace("_", " ") for graph in GRAPHS]
    lines = [
        f"| Form | Chain of {size * FACTOR:,} | {' | '.join(titles)} |",
        f"|---|{'--:|' * (len(titles) + 1)}",
    ]
    faults = []
    for form, pairs in times.items():
        ratios = [large / small for small, large in pairs]
        lines.append(f"| {form} | {pairs[0][1] * 1000:,.0f} ms | {' | '.join(f'{r:.1f}×' for r in ratios)} |")
        faults += [f"{form} ({t})" for t, r in zip(titles, ratios, strict=True) if r > WORST_RATIO]
    lines += [
        "",
        f"Processor time for {size * FACTOR:,} operators ÷ that for {size:,}. "
        f"Past {WORST_RATIO}×: {', '.join(faults) or 'none'}.",
    ]
    return "\n".join(lines), not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("forms", nargs="*", metavar="FORM", help="the start of a form's name (default: all)")
    parser.add_argument("--size", type=int, default=SIZE, help="operators in the smaller model")
    parser.add_argument("--repeats", type=int, default=REPEATS)
    args = parser.parse_args()
    if min(args.size, args.repeats) < 1:
        parser.error("--size and --repeats must be at least 1")
    forms = [form for form in FORMS if form.startswith(tuple(args.forms or [""]))]
    if not forms:
        parser.error(f"the forms are: {'; '.join(FORMS)}")
    table, linear = report(measure(forms, args.size, args.repeats), args.size)
    print(table)
    return not linear


if __name__ == "__main__":
    sys.exit(main())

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
from tests.formats.nets import GRAPHS, all_forms, save

SIZE = 1000
FACTOR = 10
REPEATS = 2
# Linear growth gives 10 and quadratic growth 100. The processor's caches account for some excess.
WORST_RATIO = 20
FORMS = all_forms()
LIMITS = Limits(max_archive_members=10**7)


def seconds_to_read(form, graph, size, repeats):
    """The least processor time, which a busy machine changes little."""
    content = FORMS[form](graph(size))
    times = []
    with tempfile.TemporaryDirectory() as folder:
        path = save(content, Path(folder, "model"))
        for _ in range(repeats):
            gc.collect()
            start = time.process_time()
            model = loading.read(path, limits=LIMITS)
            times.append(time.process_time() - start)
            assert len(model.nodes) >= size, (form, graph.__name__)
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

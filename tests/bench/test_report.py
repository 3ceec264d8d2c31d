from tests.bench import first_view
from tests.bench.report import report
from tests.bench.targets import verdicts


def runs(model, viewer, *outcomes):
    common = {"model": model, "viewer": viewer, "peak_rss_mb": 1200}
    return [
        common
        | ({"status": outcome} if isinstance(outcome, str) else {"status": "drawn", "seconds": outcome})
        for outcome in outcomes
    ]


def cells(table):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


RUNS = (
    runs("scoped-10k", "opscope", 0.4, 9.0, 0.5)
    + runs("scoped-10k", "netron", 3.0, "crash", 3.0)
    + runs("scoped-10k", "model-explorer", 2.0, 2.0, 2.0)
    + runs("flat-10k", "opscope", 0.75)
    + runs("flat-10k", "netron", "crash")
    + runs("scoped-100k", "opscope", "timeout")
)


def test_the_table_has_medians_and_failures():
    assert cells(report(RUNS)) == [
        ["scoped-10k", "0.50 s, 1.2 GB", "3.00 s, 1.2 GB, 1 of 3 failed", "2.00 s, 1.2 GB"],
        ["flat-10k", "0.75 s, 1.2 GB", "crash", ""],
        ["scoped-100k", "timeout", "", ""],
    ]


def test_a_target_needs_all_its_runs_and_is_missed_if_one_failed():
    assert cells(verdicts(first_view.targets(RUNS)))[:3] == [
        ["First view of scoped-10k: faster peer ÷ Opscope", "4×", "≥ 20×", "no"],
        ["flat-10k ÷ scoped-10k", "1.5×", "≤ 2×", "yes"],
        ["scoped-100k ÷ Model Explorer on scoped-10k", "failed", "≤ 0.25×", "no"],
    ]

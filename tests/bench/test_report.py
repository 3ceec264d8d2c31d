from tests.bench.report import report


def runs(model, viewer, *outcomes):
    common = {"model": model, "viewer": viewer, "peak_rss_mb": 1200}
    return [
        common
        | ({"status": outcome} if isinstance(outcome, str) else {"status": "drawn", "seconds": outcome})
        for outcome in outcomes
    ]


def test_ratios_compare_medians_with_the_faster_peer_that_drew():
    text = report(
        runs("scoped-10k", "opscope", 0.4, 9.0, 0.5)
        + runs("scoped-10k", "netron", 3.0, "crash", 3.0)
        + runs("scoped-10k", "model-explorer", 2.0, 2.0, 2.0)
        + runs("flat-10k", "opscope", 0.75)
        + runs("flat-10k", "netron", "crash")
        + runs("flat-10k", "model-explorer", "timeout")
    )
    lines = text.splitlines()
    assert [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:4]] == [
        ["scoped-10k", "0.50 s, 1.2 GB", "3.00 s, 1.2 GB, 1 of 3 failed", "2.00 s, 1.2 GB", "4.0×"],
        ["flat-10k", "0.75 s, 1.2 GB", "crash", "timeout", "–"],
    ]
    assert lines[-1] == "opscope, flat-10k ÷ scoped-10k: 1.5×"

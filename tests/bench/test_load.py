import re
import sys
from pathlib import Path

from tests.bench import load, visitors
from tests.bench.visitors import Sample

EXAMPLES = Path(__file__).parents[2] / "static" / "examples"


def test_the_report_compares_scope_requests_by_when_they_began():
    samples = [
        *(Sample("scope", 1, ms / 1000, "") for ms in range(101)),
        *(Sample("scope", 11, 2 * ms / 1000, "") for ms in range(101)),
        Sample("search", 11, 9, ""),
        Sample("scope", 11, 0, "status 500"),
        Sample("scope", 99, 0, "status 500"),
    ]
    assert load.report(samples, [(0, 10)], [(10, 14)], 50, 10**9).splitlines()[2:] == [
        "| Without an upload | 10.0 | 101 | 0 | 101 | 50.0 ms | 95.0 ms |",
        "| During 1 × 1.00 GB | 4.0 | 103 | 1 | 101 | 100.0 ms | 190.0 ms |",
        "",
        "95th percentile, with ÷ without: 2.00× (target: 3× or less). Errors in all 205 requests: 2.",
        "- 2 × scope: status 500",
    ]


def test_the_readers_ask_only_what_the_server_answers(monkeypatch):
    monkeypatch.setattr(visitors, "MEAN_PAUSE_SECONDS", 0.02)
    opscope = Path(sys.executable).with_name("opscope")
    browsed, heavy = EXAMPLES / "transformer.onnx", EXAMPLES / "residual-cnn.onnx"
    table = load.measure(opscope, [browsed], heavy, readers=3, rounds=1, quiet_seconds=0.5)
    assert re.search(r"Errors in all [1-9][\d,]+ requests: 0\.$", table), table

"""What is wrong with a model. docs/reference/findings.md lists every code."""

from collections import Counter
from collections.abc import Iterable

from opscope.analysis.findings.gravity import graded
from opscope.ir import Finding, Model, Severity

MAX_OF_A_KIND = 200
_GRAVITY = {"error": 0, "warning": 1, "info": 2}


def merged(model: Model, *sources: Iterable[Finding]) -> list[Finding]:
    """Gravest first, without repeats, and with a count in place of a long list's tail."""
    kept = []
    counts: Counter[tuple[str, Severity]] = Counter()
    for finding in graded(model, dict.fromkeys(finding for source in sources for finding in source)):
        kind = finding.code, finding.severity
        counts[kind] += finding.node is not None  # a reader's own count of a tail has no node
        if finding.node is None or counts[kind] <= MAX_OF_A_KIND:
            kept.append(finding)
    for (code, severity), count in counts.items():
        if (more := count - MAX_OF_A_KIND) > 0:
            kept.append(Finding(code, severity, f"{more:,} more of this kind are not listed."))
    return gravest_first(kept)


def gravest_first(found: Iterable[Finding]) -> list[Finding]:
    return sorted(found, key=lambda finding: _GRAVITY[finding.severity])

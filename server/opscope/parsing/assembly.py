"""A model under construction, with the limits and findings that readers of protobuf graphs share."""

from collections import Counter

from opscope.ir import Finding, Model, Severity
from opscope.parsing.limits import enforce
from opscope.parsing.source import Source

_MAX_FINDINGS_OF_A_KIND = 200


class Assembly:
    def __init__(self, format: str, source: Source) -> None:
        self.model = Model(format)
        self.source = source
        self._operators = 0
        self._reported: Counter[tuple[str, Severity]] = Counter()

    def expect_operators(self, count: int) -> None:
        """Call before building them, so that a refusal is quick."""
        self._operators += count
        enforce(self.source.limits, "max_operators", self._operators)

    def check_nesting(self, depth: int) -> None:
        enforce(self.source.limits, "max_nesting", depth)

    def report(self, code: str, severity: Severity, message: str, node: int | None = None) -> None:
        self._reported[code, severity] += 1
        if self._reported[code, severity] <= _MAX_FINDINGS_OF_A_KIND:
            self.model.findings.append(Finding(code, severity, message, node))

    def report_dangling(self, name: str, node: int) -> None:
        self.report("dangling-input", "warning", f"Nothing produces {quoted(name)}.", node)

    def report_untyped(self, node: int) -> None:
        self.report("missing-operator-type", "error", "This node has no operator type.", node)

    def report_missing_function(self, name: str, node: int) -> None:
        self.report(
            "missing-function", "error", f"The file does not define the function {quoted(name)}.", node
        )

    def finish(self) -> Model:
        for (code, severity), count in self._reported.items():
            if (more := count - _MAX_FINDINGS_OF_A_KIND) > 0:
                self.model.findings.append(
                    Finding(code, severity, f"{more:,} more of this kind are not listed.")
                )
        return self.model


def quoted(name: str) -> str:
    return f'"{name}"' if len(name) <= 200 else f'"{name[:200]}…"'

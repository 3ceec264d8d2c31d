"""Pasted text without what surrounded it, and the finding that says so."""

from typing import NamedTuple

from opscope.ir import Finding


class Cleaned(NamedTuple):
    text: str
    set_aside: list[str]


def report(set_aside: list[str], findings: list[Finding]) -> None:
    """Put one finding first. It takes in what a table's reader has said of titles."""
    if set_aside:
        code = "pasted-text"
        sentences = [f"Set aside as page text: {'; '.join(set_aside)}."]
        sentences += [finding.message for finding in findings if finding.code == code]
        others = [finding for finding in findings if finding.code != code]
        findings[:] = [Finding(code, "info", " ".join(sentences)), *others]

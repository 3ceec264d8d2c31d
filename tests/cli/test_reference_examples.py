"""What the reference shows for the example models is what the commands print."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^```console\n\$ opscope ([^\n]*static/examples/[^\n]*)\n(.*?)^```", re.S | re.M)
EXAMPLES = [
    pytest.param(command, shown, id=f"{page.stem} {command.split()[0]}")
    for page in sorted(ROOT.glob("docs/reference/**/*.md"))
    for command, shown in EXAMPLE.findall(page.read_text(encoding="utf-8"))
]


def test_there_are_examples():
    assert EXAMPLES


@pytest.mark.parametrize(("command", "shown"), EXAMPLES)
def test_the_command_prints_what_is_shown(command, shown, run, monkeypatch):
    monkeypatch.chdir(ROOT)
    _, output, errors = run(*shlex.split(command))
    assert errors == ""
    for passage in shown.split("…\n"):
        assert passage in output
        output = output.partition(passage)[2] if passage else output

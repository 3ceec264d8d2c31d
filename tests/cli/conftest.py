import sys

import pytest

from opscope import cli


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command in this process, and gives its status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["opscope", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code or 0, *capsys.readouterr()

    return run

"""A reader's terminal: it remembers `cd` and `export`, and leaves a server running until the next starts."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.server import PATIENCE_SECONDS, environment

_ANNOUNCED = re.compile(r"Opscope is at (http://[^/]+)/")
_THEN_SAVE_STATE = '\nstatus=$?; env -0 > "$STATE"; exit $status'


class Terminal:
    def __init__(self, folder, variables):
        self._state = folder / "state"
        (work := folder / "work").mkdir()
        own = {"PWD": str(work), "STATE": str(self._state), "OPSCOPE_DATA_DIR": str(folder / "library")}
        own |= {"OPSCOPE_BROWSER": "false", "OPSCOPE_PORT": "0", "OPSCOPE_WORKERS": "1"}
        own["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self._variables = environment(**variables, **own)
        self._server = None
        self.url = self._shown_url = None

    def run(self, command):
        """Gives the exit status and all that was printed."""
        if self.url:
            command = command.replace(self._shown_url, self.url)
        with self._start(command + _THEN_SAVE_STATE, subprocess.STDOUT) as process:
            printed, _ = process.communicate(timeout=PATIENCE_SECONDS)
        self._variables = dict(pair.split("=", 1) for pair in self._state.read_text().split("\0") if pair)
        return process.returncode, self._as_shown(printed)

    def serve(self, command, shown):
        """On a free port, whatever the page says. Gives as many lines as the page shows."""
        self.stop()
        self._server = self._start("exec " + re.sub(r"--port \d+", "--port 0", command), None)
        printed = "".join(self._server.stdout.readline() for _ in shown.splitlines())
        assert _ANNOUNCED.match(printed), f"{command}: {printed}"
        self.url, self._shown_url = _ANNOUNCED.match(printed)[1], _ANNOUNCED.match(shown)[1]
        return self._as_shown(printed)

    def stop(self):
        if server := self._server:
            self._server = self.url = None
            with server:
                server.terminate()

    def _start(self, script, errors):
        return subprocess.Popen(
            ["bash", "-c", script],
            cwd=self._variables["PWD"],
            env=self._variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )

    def _as_shown(self, printed):
        return printed.replace(self.url, self._shown_url) if self.url else printed

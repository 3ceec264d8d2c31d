"""A private temporary file that outlives this process, but not for long."""

import subprocess
import sys
import threading
from pathlib import Path
from tempfile import NamedTemporaryFile

# It also removes the file when it is told to stop, as at a shutdown.
_REMOVER = """
import contextlib, os, signal, sys, time
try:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    time.sleep(float(sys.argv[2]))
finally:
    with contextlib.suppress(OSError):
        os.remove(sys.argv[1])
"""


def write(content: bytes, suffix: str, seconds: float) -> Path:
    with NamedTemporaryFile(prefix="opscope-", suffix=suffix, delete=False) as file:
        path = Path(file.name)
        try:
            _remove_later(path, seconds)
            file.write(content)
        except BaseException:
            file.close()
            path.unlink(missing_ok=True)
            raise
    return path


def _remove_later(path: Path, seconds: float) -> None:
    remover = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _REMOVER, str(path), str(seconds)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,  # or whoever reads our output would wait for it
        stderr=subprocess.DEVNULL,
        cwd=path.parent,
        start_new_session=True,
    )
    threading.Thread(target=remover.wait, daemon=True).start()

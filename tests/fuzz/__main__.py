"""Fuzzes one target with atheris (`pip install atheris`). This is not part of the test suite.

    python -m tests.fuzz TARGET [SECONDS]

A target is a module in this folder with

    def seeds() -> list[bytes]     valid inputs to start from
    def run(data: bytes) -> None   may raise ReadError; any other exception is a find

A find is written to the printed folder. Fix it, and keep it as a test beside the parser's others.
"""

import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import atheris


def main(name, seconds="60"):
    with atheris.instrument_imports(include=["opscope"], enable_loader_override=False):
        from opscope import ReadError
        from opscope.loading.detect import preload

        preload()
        target = import_module(f"tests.fuzz.{name}")

    def run(data):
        with suppress(ReadError):
            target.run(data)

    folder = Path(tempfile.mkdtemp(prefix=f"opscope-fuzz-{name}-"))
    inputs = folder / "inputs"
    inputs.mkdir()
    for number, seed in enumerate(target.seeds()):
        (inputs / f"seed-{number}").write_bytes(seed)
    print(f"Finds are written to {folder}", flush=True)
    options = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], str(inputs), *options], run)
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])

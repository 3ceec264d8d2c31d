"""A reader plug-in for tests. A file `MISBEHAVE <action> [<path>]` makes it do that in a worker."""

import contextlib
import os
import tempfile
import time
from pathlib import Path

from opscope.plugin import Graph, Reader

MARK = "MISBEHAVE"
_KEPT = []


def install(folder):
    """Returns the variables under which a server finds the plug-in."""
    info = folder / "misbehaving-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: misbehaving\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[opscope.readers]\nmisbehaving = misbehaving:READER\n")
    (folder / "misbehaving.py").write_text(Path(__file__).read_text())
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def _read(file):
    _, action, *marker = file.text.split("\n")[0].split(" ", 2)
    for path in marker:  # tells the test which process has the job
        Path(f"{path}.new").write_text(str(os.getpid()))
        Path(f"{path}.new").rename(path)
    match action:
        case "wait":
            (Path(tempfile.mkdtemp()) / "unpacked").touch()
            while Path(*marker).exists():
                time.sleep(0.02)
        case "linger":  # after its first view, with the bundle half written
            from opscope.bundle.storage.store import Store

            def put_late(*arguments, put=Store.put_columns):
                Store.put_columns = put
                while Path(*marker).exists():
                    time.sleep(0.02)
                put(*arguments)

            Store.put_columns = put_late
        case "spin":
            sum(range(10**15))  # one native call, during which no other thread runs
        case "hoard":
            bytearray(2**31)
        case "grow":  # like native code, which does not survive being refused memory
            held = []
            with contextlib.suppress(MemoryError):
                while True:
                    held.append(bytes(2**22))
                    time.sleep(0.02)
            os.abort()
        case "keep":
            _KEPT.append(bytes(2**27))
        case "print":
            os.write(1, b"noise\n")
    graph = Graph()
    graph.operator("only", "Relu", [], ["y"])
    return graph


READER = Reader("test", lambda file: (file.text or "").startswith(MARK), _read)

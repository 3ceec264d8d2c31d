"""What the server and a worker say to each other, as one JSON object a line.

Paths travel as bytes (`os.fsencode`), because a file's name need not be Unicode.
"""

from typing import Any, Literal

from msgspec import Raw, Struct

from opscope.export.request import Selection
from opscope.ir import Limits
from opscope.parsing.partial import Wanted

Stage = Literal["queued", "reading", "structuring", "writing"]
Product = Literal["overlay", "graph", "summary", "check"]
MOST_NEEDED = 2**24  # bytes in one `Need`
MOST_FIRST_VIEW_BYTES = 2**24  # a larger one is read from the bundle
IN_BACKGROUND = "background"  # a worker's last argument, if it is to yield the processor to the others


class Caps(Struct, frozen=True):
    limits: Limits
    seconds: float
    memory_bytes: int


class Build(Struct, tag=True):
    """Read a model and write its bundle. The result is a `Summary`."""

    name: str
    source: bytes
    alone: bool
    target: bytes


class Analyse(Struct, tag=True):
    """Analyse a bundle's model, and write an overlay or one of the public documents."""

    name: str
    bundle: bytes
    dims: dict[str, int]
    product: Product
    target: bytes
    scan: bytes = b""  # what `ScanValues` wrote


class FindModels(Struct, tag=True):
    """List the models under a folder, which means looking into its files."""

    name: str
    folder: bytes


class ReadWeight(Struct, tag=True):
    """Write a weight's summary as JSON, or its values as `.npy`. The result is a `WeightAnswer`."""

    name: str
    source: bytes
    alone: bool
    target: bytes
    node: str
    as_npy: bool
    may_fetch: bool = False  # the source is an outline, and the server answers each `Need`


class WeightAnswer(Struct, frozen=True):
    name: str = ""
    absent: str = ""  # why there are no values


class ScanValues(Struct, tag=True):
    """Read all of a model's stored values, and write the `Scan` as JSON."""

    name: str
    source: bytes
    alone: bool
    target: bytes


class LocateWeights(Struct, tag=True):
    """Find where in `files` the weights lie. The result is `WeightSpans`."""

    name: str
    source: bytes
    alone: bool
    files: list[bytes]
    scratch: bytes


WeightSpans = dict[str, list[tuple[int, int, int]]]  # by node id: a position in `files`, offset and length


class MatchData(Struct, tag=True):
    """Match a user's file to a bundle's nodes, and write the `OwnData` as JSON."""

    name: str
    source: bytes
    bundle: bytes
    tree: Literal["full", "declared"]
    target: bytes


class Compared(Struct, frozen=True):
    name: str
    bundle: bytes
    source: bytes  # for the weights' values
    alone: bool
    may_fetch: bool = False


class Compare(Struct, tag=True):
    """Compare two bundles' models, and write the bundle of their merged graph or the diff JSON."""

    name: str
    sides: tuple[Compared, Compared]
    dims: dict[str, int]
    product: Literal["bundle", "document"]
    target: bytes
    structure_only: bool = False


class Cut(Struct, tag=True):
    """Write part of a model as a model. The result is the file's extension."""

    name: str
    source: bytes
    alone: bool
    part: Selection
    dims: dict[str, int]
    target: bytes


class Export(Struct, tag=True):
    """Write a file from a bundle's model. The sender names the function, which lies in a layer above."""

    name: str
    bundle: bytes
    request: dict[str, Any]
    target: bytes


class WriteOutline(Struct, tag=True):
    """Read the headers of files that lie elsewhere, and write the model's outline."""

    name: str
    label: str
    entry: str
    sizes: dict[str, int]
    target: bytes


class Sketch(Struct, tag=True):
    """Read an upload's outline, and write its bundle if it suffices. The result is `Sketched`."""

    name: str
    source: bytes
    target: bytes


Job = (
    Build
    | Analyse
    | Compare
    | Cut
    | Export
    | FindModels
    | ReadWeight
    | ScanValues
    | LocateWeights
    | MatchData
    | WriteOutline
    | Sketch
)


class Summary(Struct, frozen=True):
    format: str
    ops: int
    named_files: dict[str, int | None] = {}


class FirstView(Struct, frozen=True):
    """Of a model whose bundle is still being written, which may yet fail."""

    overview: Raw  # as the page reads it
    summary: Summary


class Sketched(Struct, frozen=True):
    """Either a summary, or what else is wanted of each file."""

    summary: Summary | None = None
    found: str = ""  # of several files, the one that is the model
    wanted: dict[str, Wanted] = {}


class Ready(Struct, tag=True):
    """Sent once the libraries are imported, and again on taking each job."""


class Report(Struct, tag=True):
    stage: Stage
    done: float | None = None
    first_view: FirstView | None = None


class Need(Struct, tag=True):
    """A range of a file that lies elsewhere. The server answers with a line that holds its bytes."""

    model: int
    name: str
    offset: int
    length: int


class Done(Struct, tag=True):
    result: Any


class Unreadable(Struct, tag=True):
    """The fields of a `ReadError`."""

    cause: str
    line: int | None = None
    file: str | None = None


class DiskFull(Struct, tag=True):
    pass


class DamagedBundle(Struct, tag=True):
    pass


Reply = Ready | Report | Need | Done | Unreadable | DiskFull | DamagedBundle


def out_of_memory(caps: Caps) -> Unreadable:
    excess = f"reading it takes more than {caps.memory_bytes:,} bytes of memory"
    return Unreadable(past_limit(excess, "max_worker_bytes"))


def past_limit(excess: str, setting: str) -> str:
    return f"{excess}, the limit {setting} (OPSCOPE_{setting.upper()})"

"""What is said to the process that runs a model, and what it answers. Paths are bytes, as for workers."""

from msgspec import Struct

from opscope.export.request import Selection
from opscope.ir import Limits

RTOL, ATOL = 1e-4, 0.0
NOT_HERE = "only its outline was fetched; download the model to run or cut it"


class RunError(Exception):
    """A run could not be made or did not end. The message is one line that says why."""


class Caps(Struct, frozen=True):
    limits: Limits
    seconds: float
    memory_bytes: int


class ModelFile(Struct, frozen=True):
    name: str
    source: bytes
    alone: bool = False


class InputFile(Struct, frozen=True):
    name: str  # what messages call it
    source: bytes
    input: str | None = None  # which input it is for, if that was said


class Inputs(Struct, frozen=True):
    files: list[InputFile] = []
    dims: dict[str, int] = {}
    seed: int = 0
    is_strict: bool = False  # a name in `dims` that no model has is an error


class Run(Struct, tag=True):
    """Writes the run JSON. With `case`, also a zip of that part with its inputs and outputs."""

    model: ModelFile
    inputs: Inputs
    case: Selection | None = None


class RunDiff(Struct, tag=True):
    """Writes what the diff JSON has under `run`."""

    models: tuple[ModelFile, ModelFile]
    inputs: Inputs
    rtol: float = RTOL
    atol: float = ATOL


Job = Run | RunDiff
# In the job's folder.
ORDER, DOCUMENT, ZIP = "order.json", "document.json", "files.zip"


class Order(Struct):
    job: Job
    caps: Caps


class Progress(Struct, tag=True):
    done: float


class Failed(Struct, tag=True):
    message: str
    file: str | None = None  # set if a file cannot be read


class OutOfMemory(Struct, tag=True):
    pass


class Done(Struct, tag=True):
    pass


Reply = Progress | Failed | OutOfMemory | Done

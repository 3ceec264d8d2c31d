"""The form of the run JSON, and of `run` in the diff JSON. Public, so only ever added to."""

from typing import Literal

from typing_extensions import TypedDict


class RunTensor(TypedDict):
    """One tensor of a run. The figures are of its finite numbers, and null if it has none.

    `histogram` divides the range into equal bins. For a large tensor it counts a sample.
    """

    name: str
    dtype: str
    shape: list[int]
    count: int
    minimum: float | None
    maximum: float | None
    mean: float | None
    zeros: int
    nans: int
    infinities: int
    over_float16: int
    histogram: list[int]


class RunInput(RunTensor):
    """`made` says how its values were made from the seed, and is null if they were given."""

    id: str
    source: Literal["given", "seed"]
    made: str | None


class RunOperator(TypedDict):
    """`tensors` has each result by its position, and null for one that the model omits."""

    id: str
    name: str
    op: str
    seconds: float | None
    tensors: list[RunTensor | None]


class NonFinite(TypedDict):
    """`cause` says where the first such value is: in the operator's result, or in the tensor `origin`."""

    id: str
    name: str
    op: str
    tensor: str
    nans: int
    infinities: int
    cause: Literal["operator", "mask", "weight", "input"]
    origin: str | None


class RunRefusal(TypedDict):
    """The runtime's own words. The rest is null if no single operator is the cause."""

    id: str | None
    name: str | None
    op: str | None
    message: str


class RunDocument(TypedDict):
    """One run. `seconds` and `outputs` are those of the whole model, with the runtime's optimisations."""

    schema_version: Literal[1]
    runtime: str
    seed: int
    dims: dict[str, int]
    guessed_dims: list[str]
    inputs: list[RunInput]
    outputs: list[RunTensor]
    seconds: float | None
    first_non_finite: NonFinite | None
    refused: RunRefusal | None
    operators: list[RunOperator]
    notes: list[str]


Fault = Literal["shape", "non-finite"]


class RunStep(TypedDict):
    """A pair of tensors, and the operator of `b` that answers for what lies between them and earlier pairs.

    An error is relative, from 0 to 2, and null where it cannot be told. With a `fault` it is 2.
    """

    id_a: str
    id_b: str
    name: str
    op: str
    tensor_a: str
    tensor_b: str
    depth: int
    added_error: float | None
    accumulated_error: float | None
    largest_difference: float | None
    fault: Fault | None


class RunCulprit(RunStep):
    """With all the operators of the step, in each model."""

    ids_a: list[str]
    ids_b: list[str]


class RunOutput(TypedDict):
    """A name is null in the model that lacks the output. `agrees` is null where that cannot be told."""

    name_a: str | None
    name_b: str | None
    error: float | None
    largest_difference: float | None
    fault: Fault | None
    agrees: bool | None


class RunPaired(TypedDict):
    """Of the tensors that a model computes from its inputs, how many were compared."""

    paired: int
    tensors: int


class DiffRefusal(RunRefusal):
    model: Literal["a", "b"]


class RunDiff(TypedDict):
    """Both models run on the same inputs. `culprits` has the worst first, and `steps` follows the data."""

    verdict: Literal["same", "different", "unknown"]
    runtime: str
    seed: int
    rtol: float
    atol: float
    dims: dict[str, int]
    guessed_dims: list[str]
    inputs: list[RunInput]
    a: RunPaired
    b: RunPaired
    outputs: list[RunOutput]
    culprits: list[RunCulprit]
    steps: list[RunStep]
    refused: DiffRefusal | None
    notes: list[str]

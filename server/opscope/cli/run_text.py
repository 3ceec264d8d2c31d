"""A run, and a numerical diff, for people."""

from collections.abc import Iterator, Sequence

from opscope.cli.terminal import shortened, table
from opscope.running.schema import NonFinite, RunDiff, RunDocument, RunPaired, RunRefusal, RunStep, RunTensor

_MAX_NAME = 56
_MAX_ROWS = 10
_MAX_SLOWEST = 5
_VERDICTS = {
    "same": "The outputs agree",
    "different": "The outputs differ",
    "unknown": "It cannot be told whether the outputs agree",
}
_FAULTS = {"shape": "other shape", "non-finite": "NaN or infinity"}


def of_run(document: RunDocument, every_tensor: bool) -> Iterator[str]:
    operators, seconds = document["operators"], document["seconds"]
    took = "" if seconds is None else f" The whole model takes {_duration(seconds)}."
    yield f"Ran {len(operators):,} operators on {document['runtime']}.{took}"
    yield from _inputs(document)
    tensors = [tensor for each in operators for tensor in each["tensors"] if tensor]
    if document["outputs"]:
        yield from ("", *_tensors("Output", document["outputs"], every_tensor))
    if every_tensor and tensors:
        yield from ("", *_tensors("Tensor", tensors, True))
    if timed := sorted(
        (each for each in operators if each["seconds"]), key=lambda each: -(each["seconds"] or 0)
    ):
        rows = [
            [_operator(e["op"], e["name"], e["id"]), _duration(e["seconds"] or 0)]
            for e in timed[:_MAX_SLOWEST]
        ]
        yield from ("", *table([["Slowest", "Time"], *rows], "<>"))
    if wide := [tensor for tensor in tensors if tensor["over_float16"]]:
        yield from (
            "",
            f"Tensors that would overflow float16: {len(wide):,}. The first is {wide[0]['name']}.",
        )
    if first := document["first_non_finite"]:
        yield from ("", _non_finite(first))
    elif not document["refused"] and not document["notes"]:
        yield from ("", "No operator goes wrong with NaN or infinity.")
    if document["notes"]:
        yield from ("", *document["notes"])


def of_diff(run: RunDiff) -> Iterator[str]:
    tolerances = f"rtol {run['rtol']:g} and atol {run['atol']:g}"
    yield f"{_VERDICTS[run['verdict']]}, at {tolerances}, on {run['runtime']}."
    yield f"Tensors paired: {_paired(run['a'])} in the first model, {_paired(run['b'])} in the second."
    if refused := run["refused"]:
        which = "first" if refused["model"] == "a" else "second"
        yield f"In the {which} model, {refusal(run['runtime'], refused)}"
    yield from _inputs(run)
    outputs = sorted(run["outputs"], key=lambda each: (each["agrees"] is True, -(each["error"] or 0)))
    rows = [
        [
            shortened(each["name_b"] or each["name_a"] or "", _MAX_NAME),
            _FAULTS.get(each["fault"] or "") or _number(each["error"]),
            _number(each["largest_difference"]),
            {True: "agrees", False: "differs", None: "unknown"}[each["agrees"]],
        ]
        for each in outputs
    ]
    yield from ("", *_some(["Output", "Error", "Largest difference", ""], rows, "<>><"))
    if run["culprits"]:
        yield from ("", *_some(["Culprit", "Adds", "Accumulated"], [*map(_step, run["culprits"])], "<>>"))
    if run["notes"]:
        yield from ("", *run["notes"])


def refusal(runtime: str, refused: RunRefusal) -> str:
    what = (
        _operator(refused["op"] or "", refused["name"] or "", refused["id"]) if refused["id"] else "the model"
    )
    return f"{runtime} refuses {what}: {refused['message']}"


def _inputs(document: RunDocument | RunDiff) -> Iterator[str]:
    rows = [
        [
            shortened(each["name"], _MAX_NAME),
            _type(each),
            f"seed {document['seed']}: {each['made']}" if each["made"] else "given",
        ]
        for each in document["inputs"]
    ]
    if rows:
        yield from ("", *_some(["Input", "Type", "Values"], rows, "<<<"))
    if guessed := document["guessed_dims"]:
        yield "Guessed sizes, which --dim sets: " + ", ".join(
            f"{name}={document['dims'][name]}" for name in guessed
        )


def _tensors(title: str, tensors: Sequence[RunTensor], in_full: bool) -> Iterator[str]:
    rows = [
        [
            shortened(each["name"], _MAX_NAME),
            _type(each),
            *map(_number, (each["minimum"], each["maximum"], each["mean"])),
            f"{each['zeros'] / each['count']:.0%}" if each["count"] else "",
            *(f"{count:,}" for count in (each["nans"], each["infinities"])),
        ]
        for each in tensors
    ]
    head = [title, "Type", "Minimum", "Maximum", "Mean", "Zeros", "NaN", "Infinite"]
    yield from table([head, *rows], "<<>>>>>>") if in_full else _some(head, rows, "<<>>>>>>")


def _some(head: list[str], rows: list[list[str]], alignments: str) -> Iterator[str]:
    yield from table([head, *rows[:_MAX_ROWS]], alignments)
    if len(rows) > _MAX_ROWS:
        yield f"and {len(rows) - _MAX_ROWS:,} more; --json lists them all"


def _non_finite(first: NonFinite) -> str:
    counts = [f"{first['nans']:,} NaN"] * bool(first["nans"])
    counts += [f"{first['infinities']:,} infinite"] * bool(first["infinities"])
    cause = {
        "operator": "from finite inputs",
        "mask": f"from the negative infinities in {first['origin']}",
        "weight": f"because the weight {first['origin']} holds some",
        "input": f"because the input {first['origin']} holds some",
    }[first["cause"]]
    operator = _operator(first["op"], first["name"], first["id"])
    return f"First NaN or infinity: {operator} gives {' and '.join(counts)} values {cause}."


def _step(step: RunStep) -> list[str]:
    added = _FAULTS.get(step["fault"] or "") or _number(step["added_error"])
    return [_operator(step["op"], step["name"], step["id_b"]), added, _number(step["accumulated_error"])]


def _operator(op: str, name: str, id: str) -> str:
    return " ".join(filter(None, (shortened(op, _MAX_NAME), shortened(name, _MAX_NAME), f"({id})")))


def _paired(side: RunPaired) -> str:
    return f"{side['paired']:,} of {side['tensors']:,}"


def _type(tensor: RunTensor) -> str:
    return f"{tensor['dtype']}[{','.join(map(str, tensor['shape']))}]"


def _number(value: float | None) -> str:
    return "?" if value is None else f"{value:.4g}"


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"

"""The numerical diff: whether two models give the same outputs, and which steps are the cause if not."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal

from opscope.formats.programs import Refused
from opscope.ir import ReadError, Value
from opscope.ir.original import Original
from opscope.parsing.assembly import quoted
from opscope.running import distance, given, inputs, pairing, settling
from opscope.running.blame import Blame
from opscope.running.distance import Distance, Tolerance
from opscope.running.lockstep import Lockstep, Pass, Side
from opscope.running.schema import DiffRefusal, RunDiff, RunOutput, RunPaired
from opscope.running.subject import Subject, Values

Progress = Callable[[float], None]
_FIRST_PASS = 0.6  # of the progress; each later pass takes this share of what is left
_HIDDEN = "Operator by operator an output goes wrong, which the runtime's optimisations hide on this machine."


def compare(
    subjects: Sequence[Subject],
    originals: Sequence[Original],
    values: Values,
    dims: Mapping[str, int],
    seed: int,
    tolerance: Tolerance,
    progress: Progress,
) -> RunDiff:
    """`values` are the given inputs of the first model. Raises ReadError."""
    a, b = subjects
    sides, shared = _sides(a, b, values, dims, seed, originals[1].name)
    outputs = pairing.ends(a.outputs, b.outputs)
    is_random = any(each.wiring.random[index] for each in subjects for index in each.operators)
    deployed, refusal = _whole(sides, outputs)
    matching = pairing.matched(subjects, [side.feeds.sizes.shapes for side in sides], originals)
    left = 1.0

    def measure(candidates: pairing.Candidates) -> Pass:
        nonlocal left
        before, left = left, left * (1 - _FIRST_PASS)
        return Lockstep(*sides, candidates, outputs).run(
            lambda done: progress(1 - before + done * (before - left))
        )

    found = settling.settle(a, b, pairing.candidates(a, b, matching, outputs), outputs, tolerance, measure)
    if found.refusal and not (refusal and refusal[0] < found.refusal[0]):
        refusal = found.refusal
    blame = Blame(a, b, matching, found)
    stepwise = {
        value: distance.UNKNOWN if blame.depends_on_chance(value) else found.measures[value].accumulated
        for value in outputs
        if value in found.measures
    }
    apart = stepwise if is_random or refusal else deployed
    # A CPU computes a chain of float16 operators in float32, which hides an overflow that a GPU would have.
    hidden = {y: each for y, each in stepwise.items() if each.fault and not apart[y].fault}
    apart = apart | hidden
    only_a = [value.name for value in sides[0].feeds.values if value not in shared.values()]
    only_b = [value.name for value in b.inputs if value not in shared]
    if only_a and only_b:  # they may be the same inputs under other names, with other values
        apart = {
            y: each if not tolerance.is_passed_by(each) else distance.UNKNOWN for y, each in apart.items()
        }
    culprits = [] if only_a and only_b else blame.culprits(apart, tolerance)
    rows = _output_rows(a, b, outputs, apart, tolerance)
    is_empty = all(each == distance.EMPTY for each in apart.values())
    verdict: Literal["same", "different", "unknown"] = "same"
    if refusal:
        verdict = "unknown" if refusal[0] == "a" else "different"
    elif any(row["agrees"] is False for row in rows):
        verdict = "different"
    elif is_random or is_empty or any(row["agrees"] is None and row["name_a"] is not None for row in rows):
        verdict = "unknown"
    notes = [
        *_on_inputs(shared, only_a, only_b),
        *_on_dtypes(outputs),
        *_notes(rows, apart, is_random, is_empty),
    ]
    if hidden:
        notes.append(_HIDDEN)
    if verdict == "different" and not culprits and not refusal:
        notes.append(_why_no_culprit(any(map(tolerance.is_passed_by, stepwise.values())), blame))
    feeds = sides[0].feeds
    return {
        "verdict": verdict,
        "runtime": b.runner.title,
        "seed": seed,
        "rtol": tolerance.rtol,
        "atol": tolerance.atol,
        "dims": feeds.sizes.dims,
        "guessed_dims": feeds.sizes.guessed,
        "inputs": feeds.described,
        "a": _paired(a, {each.twin for each in found.measures.values()}),
        "b": _paired(b, set(found.measures)),
        "outputs": rows,
        "culprits": culprits,
        "steps": blame.steps(),
        "refused": refusal and _refusal(subjects, *refusal),
        "notes": notes,
    }


def _sides(
    a: Subject, b: Subject, values: Values, dims: Mapping[str, int], seed: int, name: str
) -> tuple[tuple[Side, Side], dict[Value, Value]]:
    """With the inputs that both are fed, from the second model's to the first's."""
    feeds = inputs.prepare(a, values, dims, seed)
    fed = [value for value in b.defaults if any(value.name == each.name for each in feeds.values)]
    pairs = pairing.ends(list(feeds.values), [*b.inputs, *fed])
    try:
        shared = {y: given.fitted(y, feeds.values[x]) for y, x in pairs.items()}
        return (Side(a, feeds), Side(b, inputs.prepare(b, shared, {}, seed, feeds.sizes.dims))), pairs
    except ReadError as error:
        raise ReadError(f"it cannot take the first model's inputs: {error.cause}", file=name) from None


def _whole(
    sides: tuple[Side, Side], outputs: dict[Value, Value]
) -> tuple[dict[Value, Distance], tuple[Literal["a", "b"], Refused] | None]:
    """Each model as it would be deployed, since looking at every tensor keeps a runtime from fusing."""
    results: Values = {}
    for subject, feeds in sides:
        try:
            results |= zip(subject.outputs, subject.runner.run_whole(feeds.values)[0], strict=True)
        except Refused as refusal:
            return {}, ("a" if subject is sides[0].subject else "b", refusal.with_traceback(None))
    return {y: distance.between_outputs(results[x], results[y]) for y, x in outputs.items()}, None


def _output_rows(
    a: Subject, b: Subject, outputs: dict[Value, Value], apart: dict[Value, Distance], tolerance: Tolerance
) -> list[RunOutput]:
    def row(x: Value | None, y: Value | None) -> RunOutput:
        each = apart.get(y, distance.UNKNOWN) if y else distance.UNKNOWN
        is_told = each.error is not None and not each.is_partial
        return {
            "name_a": x.name if x else None,
            "name_b": y.name if y else None,
            "error": each.error,
            "largest_difference": each.largest,
            "fault": each.fault,
            "agrees": False if tolerance.is_passed_by(each) else True if is_told else None,
        }

    unpaired = [row(x, None) for x in a.outputs if x not in outputs.values()]
    return [row(outputs.get(y), y) for y in b.outputs] + unpaired


def _on_inputs(shared: dict[Value, Value], only_a: list[str], only_b: list[str]) -> Iterator[str]:
    if renamed := {y.name: x.name for y, x in shared.items() if x.name != y.name}:
        names_a, names_b = _listed(list(renamed.values())), _listed(list(renamed))
        yield f"These inputs were paired by their order: {names_a} with {names_b}."
    if only_a:
        yield f"Only the first model takes these inputs: {_listed(only_a)}."
    if only_b:
        yield f"Only the second model takes these inputs, which were made from the seed: {_listed(only_b)}."
    if only_a and only_b:
        yield "The models were fed other values, so a difference shows nothing. Name their inputs alike."


def _on_dtypes(outputs: dict[Value, Value]) -> Iterator[str]:
    changes: dict[tuple[str, str], list[str]] = {}
    for y, x in outputs.items():
        if x.type.dtype and y.type.dtype and x.type.dtype != y.type.dtype:
            changes.setdefault((x.type.dtype, y.type.dtype), []).append(y.name)
    for (before, after), names in changes.items():
        yield f"These outputs went from {before} to {after}, and were compared by value: {_listed(names)}."


def _notes(
    rows: list[RunOutput], apart: dict[Value, Distance], is_random: bool, is_empty: bool
) -> Iterator[str]:
    for lacking, has, which in (("name_b", "name_a", "second"), ("name_a", "name_b", "first")):
        if names := [str(dict(row)[has]) for row in rows if dict(row)[lacking] is None]:
            yield f"The {which} model lacks these outputs, so they were not compared: {_listed(names)}."
    if lost := [value.name for value, each in apart.items() if each.is_partial]:
        yield f"Both models give NaN or infinity in {_listed(lost)}, which shows nothing. Try real inputs."
    if is_random:
        yield "A random operator differs from itself. It is never blamed, and a paired one draws for both."
    if is_empty and apart:
        yield "Every output is empty for these inputs, which shows nothing. Try real inputs."


def _why_no_culprit(differs_stepwise: bool, blame: Blame) -> str:
    if not differs_stepwise:
        return (
            "Operator by operator the outputs agree. The difference comes with the runtime's optimisations."
        )
    if any(step["added_error"] is None for step in blame.steps()):
        return "No step that could be judged adds an error of its own."
    return "No step adds much error: small differences grow along the way, or the inputs' types differ."


def _listed(names: list[str]) -> str:
    return ", ".join(map(quoted, names[:5])) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _paired(subject: Subject, paired: set[Value]) -> RunPaired:
    wiring = subject.wiring
    tensors = {
        value for index in subject.operators if not wiring.static[index] for value in wiring.results(index)
    }
    return {"paired": len(tensors & paired), "tensors": len(tensors)}


def _refusal(subjects: Sequence[Subject], side: Literal["a", "b"], refusal: Refused) -> DiffRefusal:
    return {**subjects[side == "b"].describe(refusal), "model": side}

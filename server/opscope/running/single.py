"""One run of one model: every tensor's figures, each operator's time, and where it goes wrong."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from opscope.formats.programs import Ran, Refused
from opscope.ir import Value, node_id
from opscope.running import statistics, stepping
from opscope.running.inputs import Feeds
from opscope.running.non_finite import Tracker
from opscope.running.schema import RunDocument, RunOperator, RunTensor
from opscope.running.subject import Subject, Values

Progress = Callable[[float], None]  # takes the share that is done

_ONLY_OPTIMISED = (
    "An output has NaN or infinity, and no operator that is run by itself makes any. "
    "It is stored, or comes from the runtime's optimisations."
)
_ONLY_AS_WRITTEN = (
    "It reaches an output when each operator runs as written. The whole model hides it on this machine, "
    "as a CPU does by computing float16 in float32."
)
_RANDOM = "The model has a random operator, so another run gives other values."


class Outcome(NamedTuple):
    document: RunDocument
    kept: Values


def run(
    subject: Subject, feeds: Feeds, seed: int, progress: Progress, keep: Collection[Value] = ()
) -> Outcome:
    outputs, seconds, refusal = _whole(subject, feeds)
    tracker = Tracker(subject, feeds.values)
    order = stepping.order_of(subject)
    stream = stepping.Stream(subject, feeds.sizes.shapes, order, feeds.values)
    operators: dict[int, RunOperator] = {}
    kept = {value: data for value, data in feeds.values.items() if value in keep}
    try:
        for nodes, ran in stream.pieces(timed=True):
            operators |= {index: _observe(subject, index, ran, tracker) for index in nodes}
            kept |= {value: data for value, data in ran.values.items() if value in keep}
            progress(stream.done / len(order))
    except Refused as error:
        refusal = error
    first = tracker.first()
    notes = [_RANDOM] if any(subject.wiring.random[index] for index in order) else []
    if any(map(_is_non_finite, outputs)):
        if not first:
            notes.append(_ONLY_OPTIMISED)
    elif first and outputs and _reaches_output(operators.values(), outputs):
        notes.append(_ONLY_AS_WRITTEN)
    document: RunDocument = {
        "schema_version": 1,
        "runtime": subject.runner.title,
        "seed": seed,
        "dims": feeds.sizes.dims,
        "guessed_dims": feeds.sizes.guessed,
        "inputs": feeds.described,
        "outputs": outputs,
        "seconds": seconds,
        "first_non_finite": first,
        "refused": subject.describe(refusal) if refusal else None,
        "operators": [operators[index] for index in sorted(operators)],
        "notes": notes,
    }
    return Outcome(document, kept)


def _is_non_finite(tensor: RunTensor) -> bool:
    return bool(tensor["nans"] or tensor["infinities"])


def _reaches_output(operators: Iterable[RunOperator], outputs: list[RunTensor]) -> bool:
    names = {output["name"] for output in outputs}
    tensors = (tensor for operator in operators for tensor in operator["tensors"] if tensor)
    return any(tensor["name"] in names and _is_non_finite(tensor) for tensor in tensors)


def _whole(subject: Subject, feeds: Feeds) -> tuple[list[RunTensor], float | None, Refused | None]:
    try:
        results, seconds = subject.runner.run_whole(feeds.values)
    except Refused as refusal:
        return [], None, refusal.with_traceback(None)
    named = zip(subject.outputs, results, strict=True)
    return [statistics.measure(value.name, data) for value, data in named], seconds, None


def _observe(subject: Subject, index: int, ran: Ran, tracker: Tracker) -> RunOperator:
    node = subject.model.nodes[index]
    figures = {
        value: statistics.measure(value.name, ran.values[value]) for value in node.outputs if value.name
    }
    tracker.see(index, [(value, each, ran.values[value]) for value, each in figures.items()])
    tensors = [figures.get(value) for value in node.outputs]
    return {
        "id": node_id(node),
        "name": node.name,
        "op": node.op,
        "seconds": ran.seconds.get(index),
        "tensors": tensors,
    }

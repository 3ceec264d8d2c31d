"""Applies a format's rules to each node, and follows calls into their graphs."""

import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, partial

import msgspec

from opscope import formats
from opscope.analysis.shapes import causes
from opscope.analysis.shapes.bounds import bounded, forgetting
from opscope.analysis.shapes.causes import Causes, Outcome, Problem
from opscope.analysis.shapes.declarations import Declarations, Known, contradiction
from opscope.analysis.shapes.frames import Frame, Visit
from opscope.analysis.shapes.given import Given
from opscope.analysis.shapes.inputs import Inputs, axis_name
from opscope.analysis.shapes.order import Order
from opscope.ir import Json, Model, Node, TensorType
from opscope.operators.shapes import (
    NOTHING,
    UNKNOWN,
    Impossible,
    Op,
    Result,
    Rules,
    Size,
    Tensor,
    Unknown,
)
from opscope.operators.shapes.sizes import nameless

MAX_CALL_DEPTH = 48
# Over a graph whose loops are cycles. A loop that reads another's result takes one pass more.
BASE_PASSES = 10
MAX_PASSES = 40
# Nodes that may be visited inside calls: a few files of nested functions would otherwise never end.
BASE_VISITS = 200_000
VISITS_PER_NODE = 8

_NO_RULES = Rules()
_log = logging.getLogger(__name__)
_encode = msgspec.msgpack.Encoder(enc_hook=str).encode
# A node that gives the same in the next pass keeps the identities of its unknown sizes.
_Names = dict[tuple[int, tuple[Known, ...]], tuple[Known, ...]]


class Engine:
    def __init__(self, model: Model, dims: Mapping[str, int]) -> None:
        self.given = Given(model, dims)
        self.inputs = Inputs(self.given)
        self.labels: dict[str, str] = {}  # what the inputs' nameless sizes can be bound as, by their text
        self.run_time_sizes: dict[str, Size] = {}  # of the main graph, by the names that bind them
        self._dims = self.given.dims
        self.declarations = Declarations(self.inputs.named, self._dims, self.given.types)
        self._model = model
        self._format = formats.named(model.format)
        self._rules = self._format.operators().shape_rules()
        has_sizes = self.inputs.symbols or self.given.types or self._dims
        if self._rules and self._rules.only_completes and not has_sizes and len(model.graphs) < 2:
            used = map(self._rules_of, {node.domain for node in model.nodes})
            if all(rules is _NO_RULES or rules.only_completes for rules in used):
                self._rules = None  # there is no size to carry, and no loop whose rounds must be found
        self._checks = self._format.operators().checks()  # they go by domain themselves
        self._order = Order(model)
        self._outcomes: dict[Hashable, Outcome] = {}
        self._frames: dict[Hashable, Frame] = {}
        self._roots: dict[int, Frame] = {}
        self._open: list[int] = []  # the graphs that are being visited, outermost first
        self._serial = 0  # of the newest nameless size
        self._visits_left = BASE_VISITS + VISITS_PER_NODE * len(model.nodes)

    def run(self) -> dict[int, Frame]:
        """By graph, a frame for the main one and for each that has no call, or one that was not followed."""
        model = self._model
        roots = self._roots
        called = {call.graph for node in model.nodes for call in node.calls}
        todo = [graph for graph in reversed(range(len(model.graphs))) if graph not in called]
        todo += [model.main] if model.graphs else []
        seen: set[Frame] = set()
        unseen = set(range(len(model.graphs)))
        while todo or unseen:
            graph = todo.pop() if todo else unseen.pop()
            if graph in roots:
                continue
            roots[graph] = self._visit(graph, (), {}, {})
            frames = [roots[graph]]
            for frame in frames:
                unseen.discard(frame.graph)
                for index in model.graphs[frame.graph].nodes if called else ():
                    for number, call in enumerate(model.nodes[index].calls):
                        visit = frame.visits.get((index, number))
                        if visit is None:
                            todo.append(call.graph)
                        elif visit.frame not in seen:
                            seen.add(visit.frame)
                            frames.append(visit.frame)
        return roots

    def _visit(
        self,
        graph: int,
        arguments: Sequence[Tensor | None],
        captured: dict[int, tuple[Known, ...]],
        settings: Mapping[str, Json],
    ) -> Frame:
        """`settings` are the attributes of the call of the function that this graph is, or lies in."""
        # A loop that is written as a cycle is followed until what it carries holds in every round.
        carried: dict[int, Tensor | None] = dict.fromkeys(self._order.loop_ends.get(graph, ()))
        names: _Names = {}
        for _ in range(min(BASE_PASSES + len(carried), MAX_PASSES)):
            frame = self._pass(graph, arguments, dict(captured), settings, carried, names)
            before, carried = carried, {end: frame.outputs[end][0].tensor for end in carried}
            if carried == before:
                return frame
        return self._pass(graph, arguments, captured, settings, dict.fromkeys(carried, NOTHING), names)

    def _pass(
        self,
        graph: int,
        arguments: Sequence[Tensor | None],
        captured: dict[int, tuple[Known, ...]],
        settings: Mapping[str, Json],
        carried: Mapping[int, Tensor | None],
        names: _Names,
    ) -> Frame:
        frame = Frame(graph, self.declarations, captured, settings)
        nodes, outputs, declared_of = self._model.nodes, frame.outputs, self.declarations.known
        found = Causes(frame.findings)
        replaced = dict(carried)  # by producer; None stands for an argument that the call omits
        outermost = not self._open
        ends: list[Node] = []
        self._open.append(graph)
        for index in self._order.nodes(graph):
            node = nodes[index]
            kind = node.kind
            if kind == "output":
                ends.append(node)
                continue
            values = node.outputs
            declared = (declared_of(values[0]),) if len(values) == 1 else tuple(map(declared_of, values))
            inputs: list[Tensor | None] = []
            if kind == "op":
                for value in node.inputs:
                    if value is None:
                        inputs.append(None)
                    elif (producer := value.producer) in replaced:
                        inputs.append(replaced[producer])
                    else:
                        made = outputs.get(producer)
                        inputs.append((made[value.port] if made else declared_of(value)).tensor)
                outcome = self._operator(frame, index, inputs, declared, settings, outermost)
            else:
                given: Tensor | None = NOTHING
                if kind == "input" and node.ordinal < len(arguments):
                    given = arguments[node.ordinal]
                    if given is None:
                        replaced[index] = None
                outcome = self._source(node, declared, given or NOTHING, outermost)
            if not outcome.has_unknown_sizes:
                outputs[index] = outcome.outputs
            elif carried:
                key = index, outcome.outputs
                outputs[index] = names[key] = names.get(key) or self._named(outcome, index)
            else:
                outputs[index] = self._named(outcome, index)
            if outcome.problem or found.active:
                is_meant = (
                    outcome.problem and outcome.problem.code == "zero-size" and index in self._first_states
                )
                found.note(index, node, None if is_meant else outcome.problem)
        self._open.pop()
        ends.sort(key=lambda end: end.ordinal)
        frame.results = [
            frame.of(end.inputs[0]).tensor if end.inputs and end.inputs[0] else NOTHING for end in ends
        ]
        return frame

    @cached_property
    def _first_states(self) -> set[int]:
        """The nodes that give a state, such as a cache, its first value, which may well be empty."""
        nodes, meaning = self._model.nodes, self._format.meaning
        found = {v.producer for node in nodes if meaning(node).role == "input" for v in node.inputs if v}
        casts = (nodes[at] for at in found if meaning(nodes[at]).operation == "cast")
        return found | {value.producer for node in casts for value in node.inputs if value}

    def _source(self, node: Node, declared: tuple[Known, ...], given: Tensor, outermost: bool) -> Outcome:
        key = node.kind, given, outermost, *map(id, declared)
        outcome = self._outcomes.get(key)
        if outcome is None:
            outputs = tuple(self.declarations.merge(known, given, outermost) for known in declared)
            problem = causes.emptiness((), outputs) if outermost or node.kind == "weight" else None
            outcome = self._outcomes[key] = _outcome(outputs, problem)
        if outcome.problem and 0 not in (node.outputs[0].type.shape or ()):  # the user bound it to 0
            return outcome._replace(problem=None)
        return outcome

    def _operator(
        self,
        frame: Frame,
        index: int,
        inputs: Sequence[Tensor | None],
        declared: tuple[Known, ...],
        settings: Mapping[str, Json],
        outermost: bool,
    ) -> Outcome:
        node = self._model.nodes[index]
        attributes = node.attributes_in(settings) if settings else node.attributes
        key = None
        if not node.calls:
            written = _encode(attributes) if attributes else None
            # `Declarations` hands out one object for equal declarations, and keeps it.
            said = id(declared[0]) if len(declared) == 1 else tuple(map(id, declared))
            key = (node.op, node.domain, written, said, outermost, *inputs)
            if outcome := self._outcomes.get(key):
                return outcome
        version = self._model.opsets.get(node.domain, 0)
        op = Op(
            node.op,
            node.domain,
            version,
            attributes,
            inputs,
            [known.tensor for known in declared],
            node.calls,
        )
        if node.calls:
            if _calls_function(op):
                settings = self._model.graphs[node.calls[0].graph].defaults | attributes
            op.caller = partial(self._call, frame, index, settings)
        results, problem = self._apply(op)
        for number in range(len(node.calls)):
            if (index, number) not in frame.visits:
                op.call(number, (), 1 if _calls_function(op) else UNKNOWN)
        if self._rules and self._only_completes(op.domain):
            pairs = zip(declared, results, strict=True)
            results = [NOTHING if contradiction(known.tensor, result) else result for known, result in pairs]
            problem = None
        if refusal := causes.refusal(self._checks, op):
            problem = refusal
            if refusal.code.startswith("impossible-"):
                results = [Tensor(result.dtype) for result in results]
        merge = self.declarations.merge
        outputs = tuple(
            merge(known, result, outermost) for known, result in zip(declared, results, strict=True)
        )
        outcome = _outcome(
            outputs, problem or causes.mismatch(declared, results) or causes.emptiness(inputs, outputs)
        )
        if key:
            self._outcomes[key] = outcome
        return outcome

    def _rules_of(self, domain: str) -> Rules:
        return self._format.operators(domain).shape_rules() or _NO_RULES

    def _only_completes(self, domain: str) -> bool:
        """A format that declares its types may also hold operators whose types must be inferred."""
        rules = self._rules_of(domain)
        return self._rules_of("").only_completes and (rules is _NO_RULES or rules.only_completes)

    def _apply(self, op: Op) -> tuple[list[Tensor], Problem | None]:
        """One result for each output."""
        results = [NOTHING] * op.output_count
        if self._rules is None:
            return results, None
        rules = self._rules_of(op.domain)
        rule: Callable[[Op], Result] | None = rules.find(op.domain, op.type)
        if _calls_function(op) and (op.domain, op.type) not in rules.by_type:
            rule = _function
        problem = None
        depth = len(self._open)
        try:
            result = rule(op) if rule else ()
            given = [result] if isinstance(result, Tensor) else result[: len(results)]
            results[: len(given)] = [bounded(tensor) for tensor in given]
            return results, None
        except Impossible as impossible:
            problem = Problem(impossible.code, impossible.message)
        except Unknown:
            pass
        except Exception:  # a malformed operator must not cost the rest of the model its shapes
            _log.debug("the shape rule of %r gave up", op.type, exc_info=True)
            del self._open[depth:]
        try:
            dtypes = rules.dtypes(op)[: len(results)] if rules.dtypes else ()
        except Exception:
            dtypes = ()
        results[: len(dtypes)] = [Tensor(dtype) for dtype in dtypes]
        return results, problem

    def _call(
        self,
        outer: Frame,
        index: int,
        settings: Mapping[str, Json],
        number: int,
        inputs: Sequence[Tensor | None],
        times: Size,
    ) -> list[Tensor]:
        graph = self._model.nodes[index].calls[number].graph
        counts = self._model.graphs[graph].counts
        outer.visits.pop((index, number), None)
        if graph == self._model.main and graph in self._roots:
            # A wrapper around the main graph must not blur the sizes that the user has given it.
            outer.visits[index, number] = Visit(self._roots[graph], times)
            return [NOTHING] * counts.get("output", 0)
        captured = {
            node: outer.outputs[node] for node in self._order.captured(graph) if node in outer.outputs
        }
        key = graph, tuple(inputs), tuple(captured.items()), _encode(settings)
        frame = self._frames.get(key)
        if frame is None:
            if graph in self._open or len(self._open) >= MAX_CALL_DEPTH or self._visits_left <= 0:
                return [NOTHING] * counts.get("output", 0)
            self._visits_left -= len(self._model.graphs[graph].nodes) + len(captured) + 1
            newest = self._serial
            frame = self._frames[key] = self._visit(graph, inputs, captured, settings)
            # A size that arose inside may be another in each call or round.
            frame.results = [forgetting(tensor, newest) for tensor in frame.results]
        outer.visits[index, number] = Visit(frame, times)
        return list(frame.results)

    def _named(self, outcome: Outcome, index: int) -> tuple[Known, ...]:
        """Gives each unknown size an identity, so that later operators can see that two are equal."""
        labels = self.inputs.unnamed.get(index, {})
        outputs = []
        for port, (type, inferred, tensor) in enumerate(outcome.outputs):
            if tensor.shape and not tensor.container:
                shape = tuple(
                    size
                    if size is not UNKNOWN
                    else self._of_input(labels[axis])
                    if axis in labels
                    else self._at_run_time(index, port, axis)
                    for axis, size in enumerate(tensor.shape)
                )
                tensor = Tensor(tensor.dtype, shape, tensor.values, items=tensor.items)
                if self._dims and type.shape and len(type.shape) == len(shape):
                    dims = [
                        size if isinstance(size, int) and not isinstance(dim, int) else dim
                        for size, dim in zip(shape, type.shape, strict=True)
                    ]
                    type = TensorType(type.dtype, tuple(dims))
            outputs.append(Known(type, inferred, tensor))
        return tuple(outputs)

    def _of_input(self, label: str) -> Size:
        if label in self._dims:
            return self._dims[label]
        self._serial += 1
        size = nameless(self._serial, low=1)
        self.labels[str(size)] = label
        return size

    def _at_run_time(self, index: int, port: int, axis: int) -> Size:
        """A size that the data decides, as that of NonZero's result. In the main graph it can be bound."""
        self._serial += 1
        size = nameless(self._serial)
        node = self._model.nodes[index]
        if node.graph == self._model.main and node.outputs[port].name:
            label = axis_name(node.outputs[port].name, axis)
            size = self.run_time_sizes[label] = self._dims.get(label, size)
        return size


def _outcome(outputs: tuple[Known, ...], problem: Problem | None) -> Outcome:
    return Outcome(outputs, problem, any(UNKNOWN in (known.tensor.shape or ()) for known in outputs))


def _calls_function(op: Op) -> bool:
    return len(op.calls) == 1 and op.calls[0].role in ("function", "decomposition")


def _function(op: Op) -> list[Tensor]:
    call = op.calls[0]
    results = op.call(0, () if call.first_operand is None else op.inputs[call.first_operand :])
    return [] if call.first_result is None else results[call.first_result :]

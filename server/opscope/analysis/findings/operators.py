"""Operators that are not known, share a name, or do not fit the function that they call."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from opscope import formats
from opscope.analysis.findings.wording import counted, quoted
from opscope.ir import Finding, Model


def unknown_operators(model: Model) -> dict[tuple[str, str], list[int]]:
    """By type and domain. A call of a function is known by its body."""
    by_type: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, node in enumerate(model.nodes):
        if node.op and not node.calls:
            by_type[node.op, node.domain].append(index)
    operators = formats.named(model.format).operators
    return {key: nodes for key, nodes in by_type.items() if operators(key[1]).standing(*key) != "known"}


def find(model: Model, unknown: dict[tuple[str, str], list[int]]) -> Iterator[Finding]:
    """One finding for each type, at its first use. What a known standard lacks is left to the checks."""
    explained = {finding.node for finding in model.findings if finding.code == "missing-function"}
    for (op, domain), nodes in unknown.items():
        operators = formats.named(model.format).operators(domain)
        if nodes[0] in explained or operators.is_settled(domain, model.opsets.get(domain, 0)):
            continue
        name = quoted(op) + (f" of the domain {quoted(domain)}" if domain else "")
        uses = f" It is used {len(nodes):,} times." if len(nodes) > 1 else ""
        if operators.standing(op, domain) == "undefined":
            message = f"The standard operator set, as far as it is known here, has no {name}.{uses}"
            yield Finding("unknown-operator", "warning", message, nodes[0])
        else:
            message = f"The operator {name} is not known here, so shapes and costs may be incomplete.{uses}"
            yield Finding("unknown-operator", "info", message, nodes[0])


def repeated_names(model: Model) -> Iterator[Finding]:
    """A Constant may share its name, because runtimes make a weight of it."""
    nodes = model.nodes
    for graph in model.graphs if formats.named(model.format).conventions.needs_distinct_names else ():
        names = [node.name for node in map(nodes.__getitem__, graph.nodes) if node.op and node.name]
        if len(set(names)) == len(names):
            continue
        seen: Counter[str] = Counter()
        for index in graph.nodes:
            if (name := nodes[index].name) and nodes[index].op not in ("", "Constant"):
                seen[name] += 1
                if seen[name] == 2:
                    message = f"An earlier node is also called {quoted(name)}."
                    yield Finding("duplicate-name", "error", message, index)


def overfull_calls(model: Model) -> Iterator[Finding]:
    """A call may leave out operands and results, but not add any."""
    if len(model.graphs) < 2 or not formats.named(model.format).conventions.calls_by_position:
        return
    for index, node in enumerate(model.nodes):
        for graph in (model.graphs[call.graph] for call in node.calls if call.role == "function"):
            for noun, count, most in (
                ("operand", len(node.inputs), graph.counts.get("input", 0)),
                ("result", len(node.outputs), graph.counts.get("output", 0)),
            ):
                if count > most:
                    message = f"{quoted(graph.name)} has {counted(most, noun)}, but its call has {count}."
                    yield Finding("operand-count", "error", message, index)

"""Operators that are not known, or that share a name."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from opscope.analysis.findings.wording import quoted
from opscope.ir import Finding, Model
from opscope.opsets import validity


def unknown_operators(model: Model) -> dict[tuple[str, str], list[int]]:
    """By type and domain. A call of a function is known by its body."""
    by_type: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, node in enumerate(model.nodes):
        if node.op and not node.calls:
            by_type[node.op, node.domain].append(index)
    return {key: nodes for key, nodes in by_type.items() if validity.standing(model.format, *key) != "known"}


def find(model: Model, unknown: dict[tuple[str, str], list[int]]) -> Iterator[Finding]:
    """One finding for each type, at its first use. What a known standard lacks is left to the checks."""
    explained = {finding.node for finding in model.findings if finding.code == "missing-function"}
    for (op, domain), nodes in unknown.items():
        if nodes[0] in explained or validity.is_held_to_standard(model.format, domain, model.opsets):
            continue
        name = quoted(op) + (f" of the domain {quoted(domain)}" if domain else "")
        uses = f" It is used {len(nodes):,} times." if len(nodes) > 1 else ""
        if validity.standing(model.format, op, domain) == "undefined":
            message = f"The standard operator set, as far as it is known here, has no {name}.{uses}"
            yield Finding("unknown-operator", "warning", message, nodes[0])
        else:
            message = f"The operator {name} is not known here, so shapes and costs may be incomplete.{uses}"
            yield Finding("unknown-operator", "info", message, nodes[0])


def repeated_names(model: Model) -> Iterator[Finding]:
    for graph in model.graphs if validity.needs_distinct_names(model.format) else ():
        nodes = model.nodes
        names = [name for index in graph.nodes if (name := nodes[index].name) and nodes[index].kind == "op"]
        if len(set(names)) == len(names):
            continue
        seen: Counter[str] = Counter()
        for index in graph.nodes:
            if (name := nodes[index].name) and nodes[index].kind == "op":
                seen[name] += 1
                if seen[name] == 2:
                    yield Finding(
                        "duplicate-name", "error", f"An earlier node is also called {quoted(name)}.", index
                    )

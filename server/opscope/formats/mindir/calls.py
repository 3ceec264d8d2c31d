"""Control flow, which MindIR writes with functions as values.

An `if` is `Call(Switch(test, Partial(f, x), Partial(g, x)))`, and a loop is a function that calls itself.
A function opens in the operator that gives it its arguments: its Partial if it has one, else its Call.
"""

from collections.abc import Sequence

from opscope.ir import Call, Node, Value

CALL = "Call"  # our name for a node that applies a function; the file gives it none
_SWITCH_ROLES = {1: "then", 2: "else"}

Named = dict[Node, dict[int, int]]  # for an operator, the graph that each of its operands names


def attach(nodes: Sequence[Node], named: Named) -> None:
    """Give `calls` to the operators that take a function as an operand, or apply a computed one."""

    def maker(node: Node, slot: int) -> Node | None:
        value: Value | None = node.inputs[slot] if slot < len(node.inputs) else None
        return nodes[value.producer] if value and value.producer >= 0 else None

    roles: dict[Node | None, str] = {}
    choices: dict[Node | None, tuple[Node, tuple[Call, ...]]] = {}  # by the operator that chooses
    for node in nodes if named else ():
        holder = (
            node
            if node.op == "Switch"
            else maker(node, 1)
            if node.op in ("SwitchLayer", "switch_layer")
            else None
        )
        if holder is not None:
            slots = _SWITCH_ROLES if holder is node else {n: f"case {n}" for n in range(len(holder.inputs))}
            roles.update((maker(holder, slot), role) for slot, role in slots.items())
            bare = named.get(holder, {})
            choices[node] = holder, tuple(Call(role, bare[n], 1) for n, role in slots.items() if n in bare)
    applied = set()
    for node in nodes if choices else ():
        if node.op == CALL and not node.calls and (choice := choices.get(maker(node, 0))):
            applied.add(choice[0])
            node.calls = choice[1]
    for node, graphs in named.items():
        if node.op == "Partial" and 0 in graphs:
            passed = [Call("argument", graph, None, None) for slot, graph in graphs.items() if slot]
            node.calls = (Call(roles.get(node, "function"), graphs[0], 1), *passed)
        elif node not in applied:
            node.calls += tuple(Call("argument", graph, None, None) for graph in graphs.values())

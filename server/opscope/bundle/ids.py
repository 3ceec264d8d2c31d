"""How scopes are named. Nodes are named by `opscope.ir.node_id`."""


def scope_id(depth: int, first_node_id: str) -> str:
    """No two scopes at one depth share a node, so this is unique in a tree."""
    return f"s{depth}.{first_node_id}"

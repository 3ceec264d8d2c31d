"""How often the graphs inside an exported program run. The file declares every shape."""

from opscope.operators.shapes import UNKNOWN, Op, Result, Rules

RULES = Rules(only_completes=True)


def _higher_order(names: str) -> str:
    return " ".join(f"torch.ops.higher_order.{name}" for name in names.split())


@RULES(_higher_order("invoke_subgraph wrap_with_set_grad_enabled wrap_with_autocast hints_wrapper"))
def _once(op: Op) -> Result:
    op.call(0)
    return ()


@RULES(_higher_order("map_impl"))
def _map(op: Op) -> Result:
    op.call(0, times=op[0].dim(0))
    return ()


@RULES(_higher_order("scan"))
def _scan(op: Op) -> Result:
    """Its results are the last states, and then what each round gave, stacked."""
    pairs = zip(op.call(0, times=UNKNOWN), op.declared, strict=True)
    if stacked := [said for each, said in pairs if said.rank > each.rank]:
        op.call(0, times=stacked[0].dim(0))
    return ()

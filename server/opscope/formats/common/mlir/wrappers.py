"""With open sizes, `jax.export` wraps the network in a `main` that works them out. This joins the two."""

from opscope.formats.common.mlir.document import Block
from opscope.formats.common.mlir.symbols import Function, Symbols

_WRAPPED = "_wrapped_jax_export_main"


def unwrap(symbols: Symbols) -> None:
    main = symbols.main()
    inner = main.visible.get(_WRAPPED) if main else None
    if not main or not isinstance(inner, Function) or inner is main:
        return
    blocks = [block for each in (main, inner) for region in each.operation.regions for block in region]
    if len(blocks) != 2 or not _only_prepares(*blocks):
        return
    outer, body = blocks
    *preparing, call, _ = outer.operations
    given = dict(zip(call.operands, body.arguments, strict=True))

    def renamed(name: str) -> str:
        return given[name].name if name in given else f"%main.{name[1:]}"

    for operation in preparing:
        operation.results = list(map(renamed, operation.results))
        operation.operands = list(map(renamed, operation.operands))
    for argument in outer.arguments:
        argument.location = given.get(argument.name, argument).location
        argument.name = renamed(argument.name)
    outer.operations = preparing + body.operations
    symbols.functions.remove(inner)


def _only_prepares(outer: Block, body: Block) -> bool:
    if len(outer.operations) < 2 or any(operation.regions for operation in outer.operations):
        return False
    call, end = outer.operations[-2:]
    is_whole = len(set(call.operands)) == len(call.operands) == len(body.arguments)
    return (
        [name for _, name in call.traits.symbols] == [_WRAPPED] and is_whole and end.operands == call.results
    )

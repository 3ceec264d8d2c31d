"""A program's top level: its methods, and what it says about itself."""

from opscope.formats.executorch.delegates import Delegates
from opscope.formats.executorch.method import MEMORY, Method
from opscope.formats.executorch.slots import Tensor
from opscope.formats.executorch.storage import Storage
from opscope.ir import Model, ReadError
from opscope.parsing import flat_tables, unshown, values
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Source

_PLANS = 1


def read(source: Source) -> Model:
    root = flat_tables.Buffer(source.data, "ExecuTorch program").root()
    assembly = Assembly("executorch", source)
    model, storage = assembly.model, Storage(assembly, root)
    delegates = Delegates(storage)
    graphs: dict[str, int] = {}
    constants: dict[str, str] = {}
    kernels: set[str] = set()
    memory, is_bounded = 0, False
    for done, plan in enumerate(root.tables(_PLANS), 1):
        method = Method(assembly, storage, delegates, plan)
        if (returned := method.constants()) is not None:
            constants[f"{method.name}()"] = ", ".join(map(str, returned))
            continue
        graphs[method.name] = method.add_graph()
        kernels.update(".".join(filter(None, each)) for each in method.kernels)
        memory = max(memory, sum(plan.numbers(MEMORY, "q")[1:]))
        is_bounded = is_bounded or any(isinstance(each, Tensor) and each.is_bounded for each in method.slots)
        source.progress(done / root.count(_PLANS))
    if not graphs or not model.nodes:
        raise ReadError("the ExecuTorch program has no method that computes anything")
    largest = max(graphs.values(), key=lambda graph: len(model.graphs[graph].nodes))
    model.main = graphs.get("forward", largest)
    for label, text in constants.items():  # a runner goes by them
        unshown.setting(model.nodes[-1], label, text)
    if is_bounded:
        message = (
            "Some sizes may vary. The file keeps only their upper bounds, so shapes and costs are of those."
        )
        assembly.report("bounded-shapes", "info", message)
    described = {
        **delegates.finish(),
        "Kernels": ", ".join(sorted(kernels)),
        "Planned memory": f"{memory:,} bytes",
        **constants,
    }
    model.metadata = {label: values.text(text) for label, text in described.items() if text}
    storage.report()
    return assembly.finish()

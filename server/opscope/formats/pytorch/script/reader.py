"""A TorchScript archive as a model: its graph, or else the tree of its tensors and the reason."""

from typing import Any

from opscope.formats.pytorch import checkpoint, listing, objects
from opscope.formats.pytorch.containers import Zip
from opscope.formats.pytorch.script import entry, graphs
from opscope.formats.pytorch.script.code import Code
from opscope.formats.pytorch.script.interpreter import Interpreter
from opscope.formats.pytorch.script.state import State
from opscope.formats.pytorch.script.trace import Trace
from opscope.formats.pytorch.script.values import Instance, Raises, Step, Unsupported, Wire
from opscope.ir import Model, Node, TensorType, Value
from opscope.parsing import values
from opscope.parsing.assembly import Assembly
from opscope.parsing.pickles import Made

# Of following code. A few lines can call each other, or loop, without end.
_BASE_WORK = 200_000
_WORK_PER_BYTE = 20
_WORK_PER_OPERATOR = 8


def read(archive: Zip) -> Model:
    constants = archive.load("constants")
    named = [(f"c{at}", item) for at, item in enumerate(constants if isinstance(constants, tuple) else ())]
    try:
        return _Script(archive, named).model
    except Unsupported as error:
        cause = str(error)
    except Raises:
        cause = "its code always raises an exception"
    except RecursionError:
        cause = "its code is nested too deeply"
    except (LookupError, TypeError, AttributeError):  # PyTorch's compiler would have refused it
        cause = "its code is damaged"
    root = Made(getattr(archive.root, "maker", None), pairs=[*objects.fields(archive.root).items(), *named])
    return checkpoint.read(archive, root, values.text(f"The script's graph is not shown, because {cause}."))


class _Script:
    def __init__(self, archive: Zip, constants: list[tuple[str, Any]]) -> None:
        self._archive = archive
        self._assembly = Assembly("pytorch", archive.source)
        self._values: dict[Wire, Value] = {}
        self.model = model = self._assembly.model
        size = sum(archive.size(name) for name in archive.names if name.endswith((".py", ".pkl")))
        most = _WORK_PER_OPERATOR * archive.source.limits.max_operators
        trace, code = Trace(_BASE_WORK + min(_WORK_PER_BYTE * size, most)), Code(archive)
        interpreter = Interpreter(code, trace)
        state = State(archive, code, trace, interpreter)
        interpreter.constants |= {name: state.value(item, (name,)) for name, item in constants}
        if not isinstance(root := state.value(archive.root, ()), Instance):
            raise Unsupported("the code of its class is not in the file")
        method = entry.method_of(root)
        arguments = entry.Arguments(archive, trace, interpreter)
        returned = interpreter.call_method(root, method, arguments.of(root.kind.methods[method]), {})
        results = list(entry.results(trace, returned))
        live = graphs.needed(wire for _, wire in results)

        model.add_graph(method)
        self._add_inputs(arguments.inputs, graphs.input_dtypes(live, trace.block.steps))
        self._add_weights(state, live)
        built = graphs.Graphs(self._assembly, live, self._values)
        built.add(0, trace.block)
        for name, wire in results:
            built.add_result(0, name, wire)
        self._describe(root, method, arguments.defaults)
        self._assembly.finish()

    def _add_inputs(self, inputs: dict[Wire, TensorType], dtypes: dict[Wire, str]) -> None:
        for wire, type in inputs.items():
            is_inferred = type == TensorType() and wire in dtypes
            value = Value(wire.name, TensorType(dtypes[wire]) if is_inferred else type, inferred=is_inferred)
            self._values[wire] = value
            self.model.add(0, Node("input", wire.name, outputs=[value]))

    def _add_weights(self, state: State, live: set[Wire | Step]) -> None:
        """Without the single numbers that nothing reads, such as each normalisation's count of batches."""
        kept = {
            wire: each
            for wire, each in state.stored.items()
            if wire in live or each.view.count != 1 or each.purpose == "parameter"
        }
        found = list(kept.values())
        nodes = []
        for wire, each in zip(kept, listing.entries(self._archive, found), strict=True):
            name = wire.name or each.name
            self._values[wire] = value = Value(name, each.type, each.weight)
            attributes = {"tied_to": values.plain(state.tied[wire])} if wire in state.tied else {}
            nodes.append(self.model.add(0, Node("weight", name, outputs=[value], attributes=attributes)))
        self.model.findings += checkpoint.cut_short(list(zip(nodes, found, strict=True)))

    def _describe(self, root: Instance, method: str, defaults: dict[str, str]) -> None:
        training = root.attributes.get("training")
        details = {
            "Model class": root.kind.name,
            "Mode": "training" if training and training.held is True else "",
            "Arguments at their defaults": ", ".join(f"{name}={text}" for name, text in defaults.items()),
            "Methods not shown": ", ".join(
                name for name in root.kind.methods if name != method and name[0] != "_"
            ),
        }
        self.model.metadata |= {label: values.text(text) for label, text in details.items() if text}

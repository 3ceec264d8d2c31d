"""Saves a module, a program or a state dictionary that the caller holds, with the caller's own PyTorch."""

import copy
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from opscope.formats.pytorch import objects
from opscope.formats.record import Live, Serialised


def serialise(live: Live, folder: Path) -> Serialised | None:
    torch: Any = sys.modules.get("torch")  # whoever has such an object has imported it
    model: Any = live.model
    # On this backend a Keras model is a module too.
    if torch is None or any(kind.__module__.startswith("keras.") for kind in type(model).__mro__):
        return None
    path = folder / "model.pt"
    if isinstance(model, torch.jit.ScriptModule):
        torch.jit.save(model, str(path))
        return Serialised(path, shapes=_shapes(torch, model, live))
    if isinstance(model, torch.nn.Module):
        return _module(torch, getattr(model, "_orig_mod", model), live, folder)  # as before torch.compile
    if isinstance(model, getattr(getattr(torch, "export", None), "ExportedProgram", ())):
        return _program(torch, model, live, folder)
    if isinstance(model, Mapping) and any(_tensors(torch, model)):
        torch.save(model, path)
        return Serialised(path)
    return None


def _module(torch: Any, module: Any, live: Live, folder: Path) -> Serialised:
    reason = "The module was given no input to follow. For a graph, add one, as in example=(x,)."
    if live.arguments or live.keywords:
        try:
            return _program(torch, _exported(torch, module, live), live, folder)
        except Exception as error:
            reason = f"torch.export could not follow the module. {live.failure(error)}"
    torch.save(_outline(torch, module, _StandIns(torch, live), {}), path := folder / "model.pt")
    return Serialised(path, reason)


def _exported(torch: Any, module: Any, live: Live) -> Any:
    first = next(module.parameters(), None)
    is_meta = first is not None and first.is_meta

    def placed(value: Any) -> Any:
        return value.to("meta") if is_meta and isinstance(value, torch.Tensor) else value

    # A result of the model's own class, such as a cache, could be neither exported nor saved.
    hook = module.register_forward_hook(
        lambda _module, _given, result: tuple(_tensors(torch, result)) or None
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            keywords = {key: placed(value) for key, value in live.keywords.items()}
            return torch.export.export(module, tuple(map(placed, live.arguments)), keywords, strict=False)
    finally:
        hook.remove()


def _tensors(torch: Any, value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, Mapping | tuple | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors(torch, inner)


def _program(torch: Any, program: Any, live: Live, folder: Path) -> Serialised:
    program, stand_ins = copy.copy(program), _StandIns(torch, live)
    program._example_inputs = None  # the caller's data
    program._state_dict = {name: stand_ins.of(tensor) for name, tensor in program.state_dict.items()}
    with warnings.catch_warnings(action="ignore"):
        torch.export.save(program, path := folder / "model.pt2")
    return Serialised(path)


def _outline(torch: Any, module: Any, stand_ins: "_StandIns", made: dict[int, Any]) -> Any:
    """The tree in plain modules, since the caller's classes and hooks may not be picklable."""
    if id(module) not in made:
        made[id(module)] = plain = torch.nn.Module()
        vars(plain).update(objects.settings(vars(module)))
        plain.original_name = type(module).__name__
        for table in ("_parameters", "_buffers"):
            own = getattr(module, table).items()
            kept = {
                name: each for name, each in own if each is not None and not torch.nn.parameter.is_lazy(each)
            }
            getattr(plain, table).update({name: stand_ins.of(each) for name, each in kept.items()})
        for name, child in module._modules.items():
            plain._modules[name] = None if child is None else _outline(torch, child, stand_ins, made)
    return made[id(module)]


class _StandIns:
    """Where no values will be read, a parameter is saved without them. Tied ones stay tied."""

    def __init__(self, torch: Any, live: Live) -> None:
        self._torch = torch
        self._is_needed = not live.needs_values
        self._made: dict[int, Any] = {}

    def of(self, tensor: Any) -> Any:
        torch = self._torch
        if not (self._is_needed and type(tensor) is torch.nn.Parameter) or tensor.is_quantized:
            return tensor
        if id(tensor) not in self._made:
            made = torch.empty(tensor.shape, dtype=tensor.dtype, device="meta")
            self._made[id(tensor)] = torch.nn.Parameter(made, requires_grad=False)
        return self._made[id(tensor)]


def _shapes(torch: Any, script: Any, live: Live) -> dict[str, tuple[int, ...]]:
    if not (live.arguments or live.keywords):
        return {}
    names = [argument.name for argument in script.forward.schema.arguments[1:]]
    given = dict(zip(names, live.arguments, strict=False)) | dict(live.keywords)
    return {name: tuple(each.shape) for name, each in given.items() if isinstance(each, torch.Tensor)}

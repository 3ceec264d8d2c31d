"""Graphs of any size, which `generated/<format>.py` writes in each of that format's forms."""

from importlib import import_module
from typing import NamedTuple

from opscope import formats

WIDTH = 4
VALUES = bytes(4 * WIDTH)


class Op(NamedTuple):
    name: str
    inputs: list[str]
    output: str


class Net(NamedTuple):
    """Every operator adds up vectors. Each of `functions` is called once, where the form has calls."""

    inputs: list[str]
    weights: list[str]
    ops: list[Op]
    outputs: list[str]
    functions: tuple[str, ...] = ()


def by_name(net):
    """For formats where an operand is its producer's name."""
    names = {op.output: op.name for op in net.ops}
    return [(op.name, [names.get(tensor, tensor) for tensor in op.inputs]) for op in net.ops], names


def chain(size):
    ops = [Op(f"net/block{i // 10}/op{i}", [f"t{i}", f"w{i}"], f"t{i + 1}") for i in range(size)]
    return Net(["t0"], [f"w{i}" for i in range(size)], ops, [f"t{size}"])


def backwards(size):
    net = chain(size)
    return net._replace(ops=net.ops[::-1])


def wide(size):
    """Many inputs and outputs, a tensor that everything reads, and an operator that reads everything."""
    ops = [Op(f"op{i}", ["x0", f"x{i}"], f"t{i}") for i in range(size)]
    results = [op.output for op in ops]
    return Net([f"x{i}" for i in range(size)], [], [*ops, Op("all", results, "y")], [*results, "y"])


def one_name(size):
    net = chain(size)
    return net._replace(ops=[op._replace(name="net/op") for op in net.ops])


def dangling(size):
    return chain(size)._replace(weights=[])


def calls(size):
    return chain(size)._replace(functions=tuple(f"f{i}" for i in range(size // 2)))


GRAPHS = (chain, backwards, wide, one_name, dangling, calls)


def forms_of(format):
    """By title. Each takes a `Net`, and gives a file's bytes or text, or a folder as a mapping by name."""
    return import_module(f"tests.formats.generated.{format}").FORMS


def all_forms():
    return {title: write for format in formats.BUILT_IN for title, write in forms_of(format).items()}


def save(content, path):
    if isinstance(content, dict):
        for name, member in content.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            save(member, path / name)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path

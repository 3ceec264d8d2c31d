"""Reads the tables of operators, whose results are those of real runs. `confirm.py` runs them again.

A row is `type | operands | settings | results`, and for Keras `| parameters`. A tensor is `2x3` or `()`, of
float32 unless it starts with a dtype, as in `int32:2x3`. A constant is `=[1,2]`, `=0.5` or `int64=3`, and
`?` is a size that depends on the data.
"""

import ast
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Described(NamedTuple):
    dtype: str
    shape: tuple
    constant: np.ndarray | None = None


class Case(NamedTuple):
    line: str
    type: str
    operands: list
    settings: dict
    results: list
    parameters: int | None


def tensor(written):
    if "=" in written:
        dtype, _, values = written.partition("=")
        array = np.array(json.loads(values), dtype or ("float32" if "." in values else "int32"))
        return Described(array.dtype.name, array.shape, array)
    dtype, _, sizes = written.rpartition(":")
    shape = () if sizes == "()" else tuple(None if size == "?" else int(size) for size in sizes.split("x"))
    return Described(dtype or "float32", shape)


def case(line):
    type, operands, settings, results, *parameters = (cell.strip() for cell in line.split("|"))
    pairs = (setting.split("=", 1) for setting in settings.split())
    return Case(
        line,
        type,
        [tensor(written) for written in operands.split()],
        {name: ast.literal_eval(value) for name, value in pairs},
        [tensor(written) for written in results.split()],
        int(parameters[0]) if parameters else None,
    )


def table(name):
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [case(line) for line in lines if line and not line.startswith("#")]

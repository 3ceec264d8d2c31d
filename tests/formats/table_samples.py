"""A small layer table, and the forms that it is saved in."""

import csv
import io

HEADER = ["LAYERNAME", "LAYERTYPE", "INPUTNAMES", "OUTPUTNAMES", "INPUTSHAPES", "OUTPUTSHAPES"]
ROWS = [
    ["w", "ConstantInput", "", "", "[[4,3,3,3]]", "[[4,3,3,3]]"],
    ["data", "ConstantInput", "", "", "[[1,3,8,8]]", "[[1,3,8,8]]"],
    ["stem/conv", "Conv", "data;w", "c", "[[1,3,8,8],[4,3,3,3]]", "[[1,4,6,6]]"],
    ["stem/激活", "Relu", "c", "r", "[[1,4,6,6]]", "[[1,4,6,6]]"],
    ["sum", "ElementWise", "c;r", "s", "[[1,4,6,6],[1,4,6,6]]", "[[1,4,6,6]]"],
]
TABLE = [HEADER, *ROWS]


def markdown(rows=TABLE):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def sheet(rows=TABLE, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()

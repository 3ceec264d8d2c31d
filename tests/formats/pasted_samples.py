"""One small model in each text format, and the ways in which copying changes a text."""

SAMPLES = {
    "onnx-proto": """\
ir_version: 8
graph {
  node {
    input: "x"
    output: "y"
    name: "слой один"
    op_type: "Relu"
  }
  node { input: "y" output: "z" name: "b" op_type: "Neg" }
  input { name: "x" }
}
opset_import {
  version: 17
}
""",
    "onnx-syntax": """\
<
  ir_version: 8,
  opset_import: ["" : 17]
>
main (float[N] x) => (float[N] z) {
  y = Relu (x)
  z = Neg (y)
}
""",
    "onnx-json": """\
{
  "irVersion": "8",
  "graph": {
    "node": [
      {"input": ["x"], "output": ["y"], "opType": "Relu"},
      {"input": ["y"], "output": ["z"], "opType": "Neg"}
    ],
    "input": [{"name": "x"}]
  }
}
""",
    "tensorflow": """\
node {
  name: "x"
  op: "Placeholder"
}

node {
  name: "y"
  op: "Relu"
  input: "x"
}
""",
    "mindspore": """\
{
  "node": [
    {"input": [{"name": "x", "type": "DATA_EDGE"}], "name": "1", "opType": "ReLU", "scope": "Default"},
    {"input": [{"name": "1", "type": "DATA_EDGE"}], "name": "2", "opType": "Neg", "scope": "Default"}
  ],
  "parameters": [{"name": "x"}]
}
""",
    "tosa": """\
{
  version: {_major: 0, _minor: 80, _patch: 0},
  regions: [{name: "main", blocks: [{
    name: "main",
    operators: [
      {op: "ABS", inputs: ["x"], outputs: ["y"]},
      {op: "EXP", inputs: ["y"], outputs: ["z"]}
    ],
    tensors: [{name: "x", type: "FP32", shape: [
1,
2,
3
    ]}, {name: "y", type: "FP32"}, {name: "z", type: "FP32"}],
    inputs: ["x"],
    outputs: ["z"]
  }]}]
}
""",
    "markdown": """\
| x | ConstantInput | | | [[1,3]] | [[1,3]] |
| a | Relu | x | y | [[1,3]] | [[1,3]] |
| b | Softmax | y | z | [[1,3]] | [[1,3]] |
""",
    "tsv-with-index": """\
\tLayerName\tLayerType\tInputNames\tOutputNames\tInputShapes\tOutputShapes
0\tx\tConstantInput\t\t\t[[1,3]]\t[[1,3]]
1\ta\tRelu\tx\ty\t[[1,3]]\t[[1,3]]
2\tb\tSoftmax\ty\tz\t[[1,3]]\t[[1,3]]
""",
    "csv": """\
LAYERNAME,LAYERTYPE,INPUTNAMES,OUTPUTNAMES,INPUTSHAPES,OUTPUTSHAPES
x,ConstantInput,,,"[[1,3]]","[[1,3]]"
a,Relu,x,y,"[[1,3]]","[[1,3]]"
b,Softmax,y,z,"[[1,3]]","[[1,3]]"
""",
}

TITLE = "模型 (最终版)\nAuthor: O'Neill\n[main] 3 contributors\n12 строк · 1 КБ\n\n"
FOOTER = "\n© 2026 {Example}, Inc.\nLicence: MIT\n> 返回顶部\n42\n"


def numbered(form, first=1):
    return lambda text: "".join(form.format(n, line) for n, line in enumerate(text.splitlines(), first))


def numbers_above(text):
    return numbered("{}\n")(text) + text


COPIES = {
    "title": lambda text: TITLE + text,
    "footer": lambda text: text + FOOTER,
    "comments": lambda text: f"// made with {{care}}\n# node {{\n{text}# }}\n",
    "fence": lambda text: f"Here it is:\n```proto\n{text}```\nLoad it with:\n```\nload({{\n}})\n```\n",
    "cat -n": numbered("{:6}\t{}\n"),
    "grep -n": numbered("{}:{}\n"),
    "bat": numbered("{:4} │ {}\n", first=98),
    "numbers with a bar": numbered("{:2} | {}\n"),
    "numbers on alternate lines": lambda text: TITLE + numbered("{}\n{}\n")(text) + FOOTER,
    "first number not selected": lambda text: numbered("{}\n{}\n")(text).removeprefix("1\n"),
    "numbers in a block": numbers_above,
    "numbered list above": lambda text: "1. Export\n2. Copy\n3. Paste\n" + text,
    "no-break spaces": lambda text: numbered("{:4} {}\n")(text).replace(" ", "\xa0"),
}

import json

from tests.formats import table_samples
from tests.formats.nets import WIDTH


def rows(net):
    def shapes(count):
        return json.dumps([[WIDTH]] * count)

    given = [[name, "ConstantInput", "", "", shapes(1), shapes(1)] for name in net.inputs + net.weights]
    ops = [
        [op.name, "Sum", ";".join(op.inputs), op.output, shapes(len(op.inputs)), shapes(1)] for op in net.ops
    ]
    return [table_samples.HEADER, *given, *ops]


FORMS = {
    "Markdown table": lambda net: table_samples.markdown(rows(net)),
    "CSV table": lambda net: table_samples.sheet(rows(net)),
}

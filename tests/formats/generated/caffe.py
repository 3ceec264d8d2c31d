from google.protobuf import text_format

from opscope.parsing.schemas import message_class


def prototxt(net):
    def layer(name, type, bottoms, top, rest=""):
        wiring = "".join(f'  bottom: "{bottom}"\n' for bottom in bottoms)
        return f'layer {{\n  name: "{name}"\n  type: "{type}"\n{wiring}  top: "{top}"\n{rest}}}\n'

    shape = "_param { shape { dim: 4 } }\n"
    layers = [layer(name, "Input", [], name, f"  input{shape}") for name in net.inputs]
    layers += [layer(name, "Parameter", [], name, f"  parameter{shape}") for name in net.weights]
    return "".join(layers + [layer(op.name, "Eltwise", op.inputs, op.output) for op in net.ops])


def caffemodel(text):
    return text_format.Parse(text, message_class("opscope.formats.caffe", "caffe.Net")()).SerializeToString()


FORMS = {"Caffe text": prototxt, "Caffe binary": lambda net: caffemodel(prototxt(net))}

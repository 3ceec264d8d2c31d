"""TorchScript's operators, as PyTorch writes them into TensorFlow's event files.

They are those of a .pt2 file, except that here every argument is an operand, not only tensors.
"""

from opscope.operators.aten import meanings
from opscope.operators.meaning import Meaning
from opscope.operators.notation import Meanings

MEANINGS = Meanings({"IO Node": Meaning("data", "input")})
define = MEANINGS.define

define("data", "prim::Constant prim::GetAttr", role="constant")
define(
    "layout",
    "prim::ListConstruct prim::TupleConstruct prim::NumToTensor Int ScalarImplicit",
    role="plumbing",
    carries_constant=True,
)
define("layout", "prim::ListUnpack prim::TupleUnpack prim::TupleIndex prim::DictConstruct")
define("layout", "size numel dim", "X axis#", reads_shape=True)
define("layout", "cat concat stack", "parts axis#", concatenates=True)
define("control", "prim::If prim::Loop prim::CallMethod prim::CallFunction", opaque=True)

define(
    "convolution",
    "convolution",
    "X W* B* stride# padding# dilation# transposed extra# groups benchmark deterministic cudnn tf32",
)
define("convolution", "convolution_mode", "X W* B* stride# padding dilation# groups")
define("normalization", "batch_norm instance_norm", "X scale* B* mean* var* training momentum eps cudnn")
define("normalization", "layer_norm", "X shape# scale* B* eps cudnn")
define("normalization", "rms_norm", "X shape# scale* eps")
define("normalization", "group_norm", "X groups scale* B* eps cudnn")
define(
    "recurrent",
    "lstm gru rnn_tanh rnn_relu",
    "X state weights biased layers dropout training both batch_first",
)
define("pooling", "max_pool1d max_pool2d max_pool3d", "X size# stride# padding# dilation# ceil")
define("dropout", "dropout feature_dropout", "X ratio training")

MEANINGS.perform({"layer_norm": "layer_norm", "rms_norm": "rms_norm"})


def meaning(op: str) -> Meaning:
    # `aten::_convolution` is internal and `aten::relu_` works in place; both mean the plain operator.
    name = op.removeprefix("aten::").strip("_")
    return MEANINGS.get(name) or meanings.MEANINGS.get(name) or Meaning()

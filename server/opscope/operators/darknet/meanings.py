"""Darknet's layers, by the names of their sections."""

from opscope.operators.notation import Meanings

SYNONYMS = {
    "conv": "convolutional",
    "deconv": "deconvolutional",
    "conn": "connected",
    "max": "maxpool",
    "avg": "avgpool",
    "local_avg": "local_avgpool",
    "lrn": "normalization",
    "soft": "softmax",
    "silence": "empty",
}

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", "convolutional deconvolutional local", "X W* B* gamma* mean* var*")
define("linear", "connected", "X W* B* gamma* mean* var*")
define("recurrent", "rnn gru lstm crnn conv_lstm", "X")
define("normalization", "batchnorm", "X gamma* B* mean* var*")
define("normalization", "normalization l2norm", "X")
define("activation", "activation logistic", "X")
define("softmax", "softmax", "X")
define("pooling", "maxpool avgpool local_avgpool", "X")
define("arithmetic", "shortcut", "A B", joins=True)
define("arithmetic", "scale_channels sam", "A B")
define("layout", "route", concatenates=True)
define("layout", "upsample reorg reorg3d crop history", "X")
define("layout", "empty", "X", role="plumbing")
define("dropout", "dropout", "X")
define("data", "implicit", "W*")
define("other", "yolo Gaussian_yolo region detection iseg", "X")
define("loss", "cost contrastive", "X")

MEANINGS.perform(
    {
        "dense": "connected",
        "add": "shortcut",
        "multiply": "scale_channels sam",
        "sigmoid": "logistic",
        "softmax": "softmax",
        "mean": "avgpool",
        "varies": "activation",
    }
)

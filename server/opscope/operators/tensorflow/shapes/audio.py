"""Sound: decoding, spectrograms and cepstra."""

from opscope.operators.shapes import UNKNOWN, Op, Result, Tensor
from opscope.operators.shapes.sizes import maximum
from opscope.operators.tensorflow.shapes.registry import fixed, rule

fixed("EncodeWav", (), dtypes="string")


@rule("DecodeWav", dtypes="float32 int32")
def _decode(op: Op) -> Result:
    """Samples by channels, and the rate. A wish of -1 leaves the size to the file."""
    wished = (op.integer(name, -1) for name in ("desired_samples", "desired_channels"))
    return [Tensor(None, tuple(UNKNOWN if size < 0 else size for size in wished)), Tensor(None, ())]


@rule("AudioSpectrogram", dtypes="float32")
def _spectrogram(op: Op) -> Result:
    """Each window is padded to a power of two."""
    window, stride = op.integer("window_size"), op.integer("stride")
    slices = maximum((op[0].dim(0) - window) // stride + 1, 0)
    return Tensor(None, (op[0].dim(1), slices, 2 ** (window - 1).bit_length() // 2 + 1))


@rule("Mfcc", dtypes="float32")
def _cepstrum(op: Op) -> Result:
    return Tensor(None, (op[0].dim(0), op[0].dim(1), op.integer("dct_coefficient_count", 13)))

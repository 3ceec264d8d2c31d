"""What to tell someone whose file is not a model that we read."""

import re

_EXPORT = "export the model to ONNX, or with torch.export.save"
PICKLE = (
    "this is a pickle, such as a PyTorch checkpoint, which is never opened because it can run code; "
    + _EXPORT
)

# Signatures that no model has. They are tried before the readers, some of which have no signature.
_NOT_MODELS = [
    (rb"(?:\xef\xbb\xbf)?\s{0,1024}\Z", "the file is empty"),
    (
        rb"(?:\xef\xbb\xbf)?version https://git-lfs",
        "this is a Git LFS pointer, not the model; run `git lfs pull`, or download the file itself",
    ),
    (
        rb"(?i)(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*<(?:!doctype html|html|head|body)\b",
        "this is a web page, not the model; download the file again with the page's raw or download link",
    ),
    (rb"\x80[\x02-\x05][\x8a\x95c}\](]", PICKLE),
    (
        rb"....MSL[0-9]",
        "this is a MindSpore Lite (.ms) model, which is not read; open the MindIR, ONNX or TFLite file "
        "that it was converted from",
    ),
    (
        rb"....ORTM",
        "this is an ONNX Runtime (.ort) model, which is not read; open the ONNX file that it was made from",
    ),
    (
        rb"....\0\0\0\0\{\s*\"",
        f"this is a safetensors file, which holds weights but no graph; {_EXPORT}",
    ),
    (
        rb"\n[\x80-\xff]{0,4}[\x01-\x7f]\n[\x01-\x7f][ -~]{1,127}\x12.{1,60}?"
        rb"\x12[\x03-\x08](?:B?Float\d\d|U?Int\d\d?|Bool)\x1a",
        "this is a MindSpore checkpoint, which holds weights but no graph; export the network to MindIR "
        "with mindspore.export",
    ),
    (rb"GGUF", "this is a GGUF file, which holds weights but no graph; export the original model to ONNX"),
    (
        rb"\x89HDF\r\n",
        "this is an HDF5 (.h5) file, which is not read; load it in Keras and save it as a .keras file",
    ),
    (rb"\x93NUMPY", "this is a NumPy array, which holds no graph"),
    (
        rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh[1-9]1AY|\x28\xb5\x2f\xfd",
        "this kind of archive is not read; unpack it and open the folder, or make a zip of it",
    ),
]


def not_a_model(head: bytes) -> str | None:
    """The cause, if the first bytes show a kind of file that people mistake for a model."""
    return next((cause for signature, cause in _NOT_MODELS if re.match(signature, head, re.S)), None)


def unrecognised(is_text: bool) -> str:
    if is_text:
        return (
            "this text is not a model in a known format: ONNX, TensorFlow, MindSpore or TOSA as text or "
            "JSON, or a layer table"
        )
    return (
        "this is not a model in a known format (ONNX, TensorFlow, TFLite, MindSpore, MindIR, TOSA, .pt2 or "
        ".keras), or it is damaged or cut short"
    )

"""What to tell someone whose file no format recognised."""

import re

from opscope import formats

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
    (rb"\x93NUMPY", "this is a NumPy array, which holds no graph"),
    (
        rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh[1-9]1AY|\x28\xb5\x2f\xfd",
        "this kind of archive is not read; unpack it and open the folder, or make a zip of it",
    ),
]


def not_a_model(head: bytes) -> str | None:
    """The cause, if the first bytes show a kind of file that people mistake for a model."""
    known = [*_NOT_MODELS, *(each for format in formats.built_in() for each in format.lookalikes)]
    return next((cause for signature, cause in known if re.match(signature, head, re.S)), None)


def unrecognised(is_text: bool) -> str:
    fitting = [format for format in formats.built_in() if any(form.text == is_text for form in format.forms)]
    titles = ", ".join(sorted((format.title for format in fitting), key=str.lower))
    if is_text:
        return f"this text is not a model in a known format ({titles})"
    return f"this is not a model in a known format ({titles}), or it is damaged or cut short"


def if_bare_weights(name: str) -> str:
    """A clause to add, for a file that is named as some format's weights are."""
    own = name.rpartition("/")[2]
    asked = (format.described_by(own) for format in formats.built_in() if format.described_by)
    wanted = " or ".join(dict.fromkeys(names[0] for names in asked if names))
    return f"; if it holds only weights, open it together with {wanted}" if wanted else ""

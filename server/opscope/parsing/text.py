"""Tells text from binary, and decodes it."""

import codecs
import re
from mmap import mmap

import webencodings

from opscope.ir import Limits, ReadError
from opscope.parsing.limits import enforce

# Every binary format has one of these near its start, as a field tag or as part of a length.
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def is_text(head: bytes) -> bool:
    return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or not _CONTROL.search(head)


def decoded(data: bytes, errors: str = "strict") -> str:
    """As UTF-8, or as its byte-order mark says."""
    text: str = webencodings.decode(data, webencodings.UTF8, errors)[0]
    return text


def decode(data: bytes | mmap, limits: Limits) -> str:
    """The text without a byte-order mark, its lines ending in a line feed."""
    enforce(limits, "max_text_bytes", len(data))
    try:
        text = decoded(data[:])
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cut = error.end == len(error.object)
        cause = (
            "the text is cut short inside a character" if cut else "the text is not UTF-8; save it as UTF-8"
        )
        raise ReadError(cause, line) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def decodable(start: bytes) -> bytes:
    """The start of a text file in a form that decodes, even if it ends inside a character or is not UTF-8."""
    return decoded(start, "ignore").encode()

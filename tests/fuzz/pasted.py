"""The step that sets aside page text."""

from opscope.formats.common import pasted
from tests.formats.pasted_samples import SAMPLES


def seeds():
    texts = list(SAMPLES.values())
    numbered = [
        "".join(f"{number}{gap}{line}\n" for number, line in enumerate(text.splitlines(), 1))
        for text in texts
        for gap in ("\xa0", "\n")
    ]
    return [text.encode() for text in texts + numbered + [f"Title\n```\n{text}```\nFooter" for text in texts]]


def run(data):
    text = data.decode(errors="replace").replace("\r", "")
    cleaned = pasted.clean(text).text
    # Lines keep their numbers, so none may be added ahead of the last.
    assert cleaned.rstrip().count("\n") <= text.count("\n")

"""How an exported table spells any text, so that it reads back unchanged and stays text elsewhere.

What would be lost or misread becomes a character reference (`&#10;`), which Markdown shows as the character.
"""

import re
import unicodedata
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w./:-]*", re.ASCII)
_SPECIAL = re.compile(r"\\|&(?=#)|^ | $|[^ -~]")
_REFERENCE = re.compile(r"\\;|&#([0-9]{1,7});")
_LIST_PART = re.compile(r"((?:\\;|&#[0-9]{1,7};|[^;])*+);?")
_BACKSLASHED = re.compile(r"[|*\[\]`]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])")
_MARKUP = re.compile(r'[<>~$]|&(?!#)|^"|:(?=//)|(?<=www)\.')
_SIGNS = "=+\\-@＝＋－＠"
_FORMULA = re.compile(f"'*[{_SIGNS}]")
# Where decimals have commas, a spreadsheet starts a new cell at each semicolon.
_FORMULA_IN_LIST = re.compile(f'(?<=;)[{_SIGNS}" ]+')
_NOT_A_ROW = re.compile(r"#|//|<!--|```|~~~")


def _references(match: re.Match[str]) -> str:
    return "".join(f"&#{ord(character)};" for character in match[0])


def encode(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    is_stable = unicodedata.is_normalized("NFC", text)  # reading normalises

    def spell(match: re.Match[str]) -> str:
        is_kept = is_stable and not match[0].isascii() and match[0].isprintable()
        return match[0] if is_kept else _references(match)

    return r"\;".join(_SPECIAL.sub(spell, part) for part in text.split(";"))


def decode(cell: str) -> str:
    return _REFERENCE.sub(_character, cell) if ";" in cell else cell


def _character(match: re.Match[str]) -> str:
    code = int(match[1] or ord(";"))
    return "\ufffd" if 0xD800 <= code < 0xE000 or code > 0x10FFFF else chr(code)


def encode_list(texts: Iterable[str]) -> str:
    encoded = [encode(text) for text in texts]
    return ";".join(encoded) + (";" if encoded and not encoded[-1] else "")


def decode_list(cell: str) -> list[str]:
    return [decode(part[1].strip()) for part in _LIST_PART.finditer(cell) if part[0]]


def for_markdown(cell: str) -> str:
    return _MARKUP.sub(_references, _BACKSLASHED.sub(r"\\\g<0>", cell))


def for_spreadsheet(cell: str) -> str:
    """A leading apostrophe makes a spreadsheet take the cell as text."""
    depth = cell.count("[") + cell.count("(") - cell.count("]") - cell.count(")")
    if _NOT_A_ROW.match(cell) or (depth and cell.startswith(("[", "("))):
        cell = f"&#{ord(cell[0])};{cell[1:]}"
    cell = _FORMULA_IN_LIST.sub(_references, cell)
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_spreadsheet(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell

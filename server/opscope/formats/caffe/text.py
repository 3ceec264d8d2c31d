"""Protobuf's text format without a schema, since each of Caffe's forks adds fields of its own."""

import re
from typing import Any

from opscope.ir import ReadError
from opscope.parsing import values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.literals import literal

Message = dict[str, list[Any]]  # each field's values

_TOKEN = re.compile(r"""(?:\s++|\#[^\n]*+)*+("(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|[\w.+-]++|.|\Z)""")
_NAME = re.compile(r"[A-Za-z_]\w*+")
_WORD = re.compile(r"[\w.+-]++")
_ESCAPE = re.compile(r"""\\(["'\\])""")
_CLOSERS = {"{": "}", "<": ">"}
_TRUTHS = {"true": True, "True": True, "false": False, "False": False}


def parse(text: str, assembly: Assembly) -> Message:
    return _Parser(text, assembly).message("", 0)


class _Parser:
    def __init__(self, text: str, assembly: Assembly) -> None:
        self._text = text
        self._assembly = assembly
        self._tokens = _TOKEN.finditer(text)
        self._token = ""
        self._position = 0
        self._take()

    def _take(self) -> str:
        taken, found = self._token, next(self._tokens, None)
        self._token = found[1] if found else ""
        self._position = found.start(1) if found and found[1] else self._position
        return taken

    def _skip(self, *tokens: str) -> bool:
        return self._token in tokens and bool(self._take())

    def _error(self, wanted: str) -> ReadError:
        cause = f"expected {wanted} in the place of {quoted(self._token)}"
        if not self._token:
            cause = f"it ends where {wanted} should follow, so it may be truncated"
        return ReadError(cause, self._text.count("\n", 0, self._position) + 1)

    def message(self, closer: str, depth: int) -> Message:
        self._assembly.check_nesting(depth)
        fields: Message = {}
        while self._token != closer:
            if not _NAME.fullmatch(self._token):
                raise self._error(f"a field's name or {closer}" if closer else "a field's name")
            name = self._take()
            if not depth and name in ("layer", "layers"):
                self._assembly.expect_operators(1)
            if not self._skip(":") and self._token not in _CLOSERS:
                raise self._error(f": or {{ after {quoted(name)}")
            listed = fields.setdefault(name, [])
            if self._skip("["):
                while not self._skip("]"):
                    listed.append(self._value(depth))
                    self._skip(",")
            else:
                listed.append(self._value(depth))
            self._skip(",", ";")
        self._take()
        return fields

    def _value(self, depth: int) -> Any:
        if self._token in _CLOSERS:
            return self.message(_CLOSERS[self._take()], depth + 1)
        if _WORD.fullmatch(self._token):
            word = self._take()
            return _TRUTHS[word] if word in _TRUTHS else literal(word)
        parts = []
        while len(self._token) > 1 and self._token[0] in "\"'":
            parts.append(_ESCAPE.sub(r"\1", self._take()[1:-1]))
        if not parts:
            raise self._error("a value")
        return values.text("".join(parts))

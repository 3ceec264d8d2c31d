"""Reads a pickle as data. Nothing that it names is imported, and nothing is called.

Where Python would import, there is a `Name`. Where it would call, there is a `Made`, which records the
call and whatever the pickle then does to its result.

The records may share parts and form cycles, to any depth. So they are never hashed, compared or printed
here, and a dictionary is a list of pairs. Whoever walks them must bound the walk.
"""

import pickletools
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, Any, Literal, NamedTuple

from opscope.ir import Limits, ReadError
from opscope.parsing.limits import PastLimit

# How a pickle uses a name, from the least to the most that Python would then run.
Use = Literal["named", "instantiated", "called"]

_STEPS_PER_OPERATOR = 4
_LEAST_STEPS = 2**20
_MAX_NAMES = 10_000
_MAX_NAME_CHARACTERS = 400
_MAX_INTEGER_BITS = 256
_OPCODES = {opcode.code.encode("latin-1"): opcode for opcode in pickletools.opcodes}
_LITERAL = re.compile(r"(?:SHORT_)?(?:BIN)?(?:INT|LONG|FLOAT|STRING|UNICODE|BYTES|BYTEARRAY)\d?")
_LITERALS = frozenset(opcode.name for opcode in pickletools.opcodes if _LITERAL.fullmatch(opcode.name))
_USES: tuple[Use, ...] = ("named", "instantiated", "called")


class Name(NamedTuple):
    module: str
    name: str  # with dots, if it lies inside a class or an imported module

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


COMPUTED = Name("<computed>", "<callable>")  # the result of one call is itself called


@dataclass(eq=False, repr=False, slots=True)
class Made:
    """An object. A plain dictionary is one with no `maker`."""

    maker: Name | None = None
    arguments: tuple[Any, ...] = ()
    state: Any = None
    items: list[Any] = field(default_factory=list)
    pairs: list[tuple[Any, Any]] = field(default_factory=list)


class Machine:
    """Reads the pickles of one file, which share its allowance of steps."""

    def __init__(self, limits: Limits) -> None:
        self.names: dict[Name, Use] = {}  # also those before a pickle's damage, which Python would reach
        self._most = self._left = max(_STEPS_PER_OPERATOR * limits.max_operators, _LEAST_STEPS)

    def load(self, stream: IO[bytes], persistent: Callable[[Any], Any] = lambda key: None) -> Any:
        """One pickle, from the stream's position. `persistent` gives what an id stands for."""
        run = _Run(self, persistent)
        try:
            with warnings.catch_warnings(action="ignore"):  # of bad escapes in text
                while (opcode := _OPCODES[stream.read(1)]).name != "STOP":
                    self.spend(1)
                    run.step(opcode.name, _argument(opcode, stream))
            return run.stack.pop()
        except (LookupError, ValueError, OverflowError):
            raise ReadError("its pickle is damaged or cut short; download or save it again") from None

    def spend(self, steps: int) -> None:
        """Also for those who walk the records."""
        self._left -= steps
        if self._left < 0:
            raise PastLimit(
                f"its pickle takes more than {self._most:,} steps to read, "
                f"{_STEPS_PER_OPERATOR} times the limit max_operators (OPSCOPE_MAX_OPERATORS)"
            )

    def note(self, name: Name, use: Use) -> None:
        if _USES.index(use) >= _USES.index(self.names.get(name, use)):
            self.names[name] = use
        if len(self.names) > _MAX_NAMES:
            raise ReadError(f"its pickle names more than {_MAX_NAMES:,} classes and functions")


def _argument(opcode: pickletools.OpcodeInfo, stream: IO[bytes]) -> Any:
    if opcode.name in ("GLOBAL", "INST"):  # pickletools takes these for ASCII with escapes. Python does not
        return stream.readline()[:-1].decode(), stream.readline()[:-1].decode()
    return opcode.arg.reader(stream) if opcode.arg else None


class _Run:
    """Raises LookupError or ValueError where Python would refuse the pickle."""

    def __init__(self, machine: Machine, persistent: Callable[[Any], Any]) -> None:
        self.stack: list[Any] = []
        self._below: list[list[Any]] = []  # the stack under each mark
        self._memo: dict[int, Any] = {}
        self._machine = machine
        self._persistent = persistent

    def step(self, opcode: str, argument: Any) -> None:
        stack = self.stack
        match opcode:
            case "BINPUT" | "LONG_BINPUT" | "PUT":
                if not 0 <= argument < 2**32:  # larger numbers can be chosen to share a hash
                    raise ValueError
                self._memo[argument] = stack[-1]
            case "BINGET" | "LONG_BINGET" | "GET":
                stack.append(self._memo[argument])
            case "MEMOIZE":
                self._memo[len(self._memo)] = stack[-1]
            case "MARK":
                self._below.append(stack)
                self.stack = []
            case _ if opcode in _LITERALS:
                is_vast = isinstance(argument, int) and argument.bit_length() > _MAX_INTEGER_BITS
                stack.append(Made(Name("builtins", "int")) if is_vast else argument)
            case "POP" if stack:
                stack.pop()
            case "POP" | "POP_MARK":
                self._marked()
            case "APPEND" | "APPENDS" | "ADDITEMS":
                items = self._last(1) if opcode == "APPEND" else self._marked()
                target = self.stack[-1]
                (target if isinstance(target, list) else self._top().items).extend(items)
            case "SETITEM" | "SETITEMS":
                pairs = _paired(self._last(2) if opcode == "SETITEM" else self._marked())
                self._top().pairs += pairs
            case "BUILD":
                state = stack.pop()
                self._top().state = state
            case "PROTO" | "FRAME" | "READONLY_BUFFER":
                pass
            case _:
                made = self._made(opcode, argument)  # first, since it may end a mark
                self.stack.append(made)

    def _made(self, opcode: str, argument: Any) -> Any:
        match opcode:
            case "TUPLE":
                return tuple(self._marked())
            case "EMPTY_TUPLE":
                return ()
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                return tuple(self._last(int(opcode[-1])))
            case "NONE" | "NEXT_BUFFER":
                return None
            case "NEWTRUE" | "NEWFALSE":
                return opcode == "NEWTRUE"
            case "EMPTY_LIST" | "EMPTY_SET":
                return []
            case "LIST" | "FROZENSET":
                return self._marked()
            case "EMPTY_DICT":
                return Made()
            case "DICT":
                return Made(pairs=_paired(self._marked()))
            case "DUP":
                return self.stack[-1]
            case "GLOBAL":
                return self._name(*argument)
            case "STACK_GLOBAL":
                return self._name(*self._last(2))
            case "EXT1" | "EXT2" | "EXT4":
                return self._name("<extension>", str(argument))
            case "PERSID" | "BINPERSID":
                return self._persistent(argument if opcode == "PERSID" else self.stack.pop())
            case "REDUCE":
                return self._call("called", *self._last(2))
            case "NEWOBJ" | "NEWOBJ_EX":
                return self._call("instantiated", *self._last(2 if opcode == "NEWOBJ" else 3)[:2])
            case "INST":
                return self._call("called", self._name(*argument), tuple(self._marked()))
            case "OBJ":
                maker, *arguments = self._marked()
                return self._call("called", maker, tuple(arguments))
        raise ValueError

    def _name(self, module: Any, name: Any) -> Name:
        if not (isinstance(module, str) and isinstance(name, str)):
            raise ValueError
        # The end of a long name is kept, since that is what gets called.
        found = Name(module[:_MAX_NAME_CHARACTERS], name[-_MAX_NAME_CHARACTERS:])
        self._machine.note(found, "named")
        return found

    def _call(self, use: Use, maker: Any, arguments: Any) -> Made:
        maker = maker if isinstance(maker, Name) else COMPUTED
        self._machine.note(maker, use)
        made = Made(maker, arguments if type(arguments) is tuple else (arguments,))
        if made.arguments and isinstance(made.arguments[0], Name):  # as `map` and `partial` take a function
            self._machine.note(made.arguments[0], "called")
        return made

    def _top(self) -> Made:
        """What is done to anything but an object is dropped, and reading goes on as Python's may."""
        top = self.stack[-1]
        return top if isinstance(top, Made) else Made()

    def _last(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _marked(self) -> list[Any]:
        items, self.stack = self.stack, self._below.pop()
        return items


def _paired(items: list[Any]) -> list[tuple[Any, Any]]:
    return list(zip(items[::2], items[1::2], strict=True))

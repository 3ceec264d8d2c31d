"""Damaged copies of a sample must give a model or a ReadError, never a crash or a hang."""

import json
import random
import re
import signal
from contextlib import contextmanager

import opscope

_CPU_SECONDS = 30  # for one small file, so only an endless loop reaches it
_EDGE_BYTES = (b"\0", b"\x01", b"\x7f", b"\x80", b"\xff", b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0" * 4)
_EDGE_NUMBERS = (b"0", b"-1", b"1", b"99", b"2147483648", b"1000000000000", b"9" * 30, b"1e999", b"0.5")


class Hang(BaseException):
    """Not an Exception, which reading would turn into a ReadError."""


@contextmanager
def _cpu_limit():
    def interrupt(*_):
        raise Hang(f"still reading after {_CPU_SECONDS} seconds of CPU time")

    previous = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def assert_model_or_read_error(path):
    """Return the graph JSON, or None if a reader refused the file on purpose."""
    with _cpu_limit():
        try:
            document = opscope.load(path).to_dict()
        except opscope.ReadError as error:
            # Users get a ReadError for any exception in a reader. Here that is a crash all the same.
            if error.__cause__ is not None and type(error.__cause__).__name__ in error.cause:
                raise AssertionError(f"a reader crashed: {error}") from error.__cause__
            assert path.name in str(error) and "\n" not in str(error)
            return None
    json.dumps(document, allow_nan=False, ensure_ascii=False).encode()
    return document


def _swap_token(data, rng, pattern, choices=None):
    tokens = list(re.finditer(pattern, data))
    if not tokens:
        return data
    token = rng.choice(tokens)
    new = rng.choice(choices) if choices else rng.choice(tokens)[0]
    return data[: token.start()] + new + data[token.end() :]


def mutate(data, rng):
    """One change. Most keep the length, so that binary formats get past their framing."""
    at = rng.randrange(len(data) or 1)
    stop = at + rng.choice((1, 2, 4, 16, 64))
    match rng.randrange(9):
        case 0:
            return data[:at] + data[stop:]
        case 1:
            return data[:stop] + data[at:]
        case 2:
            edge = rng.choice(_EDGE_BYTES)
            return data[:at] + edge + data[at + len(edge) :]
        case 3:
            return _swap_token(data, rng, rb"\d+", _EDGE_NUMBERS)
        case 4:
            return _swap_token(data, rng, rng.choice((rb"\w+", rb'"[^"\n]*"', rb".*\n")))
        case 5:
            return data[:at] + bytes([rng.randrange(16)]) + data[at + 1 :]
        case _:
            flipped = bytes(byte ^ 1 << rng.randrange(8) for byte in data[at : at + 1])
            return data[:at] + flipped + data[at + 1 :]


def assert_survives_mutation(data: bytes, name: str, tmp_path, rounds=200, seed=0):
    """Load `rounds` copies of a valid sample: a quarter cut short, the rest changed in a few places."""
    path = tmp_path / name
    path.write_bytes(data)
    assert assert_model_or_read_error(path) is not None, "the sample itself must open"
    for number in range(rounds):
        rng = random.Random(f"{name} {seed} {number}")
        damaged = data
        if number % 4 == 0:
            damaged = data[: rng.randrange(len(data))]
        else:
            for _ in range(rng.choice((1, 1, 2, 4))):
                damaged = mutate(damaged, rng)
        path.write_bytes(damaged)
        try:
            assert_model_or_read_error(path)
        except BaseException as error:
            error.add_note(f"round {number} with seed {seed}; the input is kept as {path}")
            raise

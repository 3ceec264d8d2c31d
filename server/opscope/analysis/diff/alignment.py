"""Aligns two long sequences of numbers."""

from collections.abc import Hashable, Iterator, Sequence

from rapidfuzz.distance import LCSseq, Levenshtein

# Time grows with length times distance. Past this distance, pieces of this length are aligned in turn.
_BAND = 20_000


def aligned(a: list[int], b: list[int]) -> Iterator[tuple[int, int]]:
    """The positions that a shortest edit script keeps or replaces."""
    distance = Levenshtein.distance(a, b, score_cutoff=_BAND, score_hint=64)
    pieces = 1 if distance <= _BAND else -(-max(len(a), len(b)) // _BAND)
    for piece in range(pieces):
        start_a, end_a = len(a) * piece // pieces, len(a) * (piece + 1) // pieces
        start_b, end_b = len(b) * piece // pieces, len(b) * (piece + 1) // pieces
        for step in Levenshtein.opcodes(a[start_a:end_a], b[start_b:end_b], score_hint=distance):
            if step.tag in ("equal", "replace"):
                yield from zip(
                    range(start_a + step.src_start, start_a + step.src_end),
                    range(start_b + step.dest_start, start_b + step.dest_end),
                    strict=True,
                )


def in_common(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The positions of a longest sequence that both hold."""
    numbers: dict[Hashable, int] = {}
    left, right = ([numbers.setdefault(each, len(numbers)) for each in side] for side in (a, b))
    if len(a) * len(b) > _BAND**2:
        return [(i, j) for i, j in aligned(left, right) if left[i] == right[j]]
    blocks = LCSseq.editops(left, right).as_matching_blocks()
    return [(block.a + at, block.b + at) for block in blocks for at in range(block.size)]

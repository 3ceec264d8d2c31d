"""Recovers blocks from the topology of a level that is too much to read."""

from collections import defaultdict

from opscope.ir.topology import longest_paths
from opscope.structure.level import Level, Members
from opscope.structure.parts import Part, enclose
from opscope.structure.periods import Run, find_runs, free_stretches, loose_periods
from opscope.structure.regions import Regions, Segment, segment_of

_FINISHES_BLOCK = frozenset({"activation", "normalization", "quantization", "dropout"})
_TELLING = (
    "convolution",
    "normalization",
    "pooling",
    "reduction",
    "softmax",
    "activation",
    "dropout",
    "layout",
    "arithmetic",
    "quantization",
)
_LONGEST_MOTIF = 4
_FEWEST_STEPS = 4


def _inferred(parts: list[Part]) -> Part:
    return enclose(parts, "inferred")


def _wrap(level: Level, blocks: list[Members]) -> Level:
    useful = [members for members in blocks if 1 < sum(map(level.visible.__getitem__, members)) < level.count]
    return level.gather(useful, _inferred, absorb=True)


def _joined(segments: list[Segment]) -> Members:
    return [position for segment in segments for position in segment.members]


def recover_blocks(regions: Regions) -> Level:
    """Wrap repeated stretches, residual and branching regions, and each layer with what follows it."""
    level = regions.level
    blocks = list(regions.copies)
    for sequence in regions.sequences:
        sequence = _without_plumbing(sequence)
        done = 0
        for start, stop in _repeated_stretches(level, sequence):
            blocks += _stages(level, sequence[done:start])
            blocks.append(_joined(sequence[start:stop]))
            done = stop
        blocks += _stages(level, sequence[done:])
    return _wrap(level, blocks)


def gather_similar(level: Level) -> Level:
    """Wrap runs and short motifs of blocks that have the same operators and differ in size."""
    blocks = []
    for sequence in Regions(level).sequences:
        sequence = _without_plumbing(sequence)
        taken = bytearray(len(sequence))
        keys = [_motif_key(level, segment) for segment in sequence]
        for found in sorted(find_runs(keys), key=lambda run: run.period):
            for start, stop, period in free_stretches(found, taken) if found.period <= _LONGEST_MOTIF else ():
                if not any(segment.layers for segment in sequence[start : start + period]):
                    continue
                size = period if period > 1 else stop - start
                if period > 1 or size > 2:
                    for first in range(start, stop - size + 1, size):
                        blocks.append(_joined(sequence[first : first + size]))
                        taken[first : first + size] = b"\1" * size
    return _wrap(level, blocks)


def gather_branches(level: Level) -> Level:
    """Wrap each chain that runs beside others."""
    chains = [_joined(sequence) for sequence in Regions(level).sequences]
    sizes = [sum(map(level.visible.__getitem__, chain)) for chain in chains]
    return _wrap(
        level, [chain for chain, size in zip(chains, sizes, strict=True) if 2 < size <= level.count // 2]
    )


def gather_steps(level: Level) -> Level:
    """Wrap the steps of an unrolled loop. Several tensors pass between them, so no single cut parts them."""
    layers = [part.layers for part in level.parts]
    slices: dict[int, Members] = defaultdict(list)
    for position, depth in enumerate(longest_paths(range(len(layers)), level.before, layers)):
        if depth:
            slices[depth].append(position)
    sequence = [segment_of(level, slices[depth]) for depth in sorted(slices)]
    stretches = _repeated_stretches(level, sequence)
    if len(stretches) < _FEWEST_STEPS:
        return level
    return _wrap(level, [_joined(sequence[start:stop]) for start, stop in stretches])


def _motif_key(level: Level, segment: Segment) -> int:
    part = level.parts[segment.members[0]]
    return part.parts[0].type_hash if part.origin == "repeat" and segment.boxes == 1 else segment.type_hash


def _without_plumbing(sequence: list[Segment]) -> list[Segment]:
    """Make each hidden link of a chain part of the segment before it."""
    kept: list[Segment] = []
    for segment in sequence:
        if segment.boxes:
            kept.append(segment)
        elif kept:
            kept[-1].members[:0] = segment.members
    return kept


def _repeated_stretches(level: Level, sequence: list[Segment]) -> list[tuple[int, int]]:
    """Stretches that recur back to back, the runs that cover most first."""
    taken = bytearray(len(sequence))
    stretches: list[tuple[int, int]] = []
    runs = find_runs([segment.hash for segment in sequence])
    heavy = [segment.hash if segment.layers else None for segment in sequence]
    runs.sort(key=lambda run: (-((run.stop - run.start) // run.period) * run.period, run.period, run.start))
    # A run of ABAB is also one of (ABAB)(ABAB), which may by chance cover more.
    shortest = {(run.start, run.stop): run.period for run in sorted(runs, key=lambda run: -run.period)}
    for found in runs:
        if shortest[found.start, found.stop] != found.period:
            continue
        for run in free_stretches(found, taken):
            count, slack = divmod(run.stop - run.start, run.period)
            member = sequence[run.start : run.start + run.period]
            if count < 3 and not any(segment.layers for segment in member):
                continue
            first = max(
                range(run.start, run.start + slack + 1), key=lambda at: _opens_block(level, sequence[at])
            )
            taken[first : first + count * run.period] = b"\1" * (count * run.period)
            stretches += [
                (at, at + run.period) for at in range(first, first + count * run.period, run.period)
            ]
            whole = Run(first, first + count * run.period, run.period)
            if any(segment.layers > 1 for segment in member):
                stretches += loose_periods(heavy, whole, taken)
            stretches += _odd_neighbours(sequence, whole, taken)
    return sorted(stretches)


def _odd_neighbours(sequence: list[Segment], run: Run, taken: bytearray) -> list[tuple[int, int]]:
    """The layer just before or after a run, if it has the same operators and differs in a detail."""
    types = [segment.type_hash for segment in sequence[run.start : run.start + run.period]]
    found = []
    for start in (run.start - run.period, run.stop):
        stop = start + run.period
        if (
            start >= 0
            and 1 not in taken[start:stop]
            and [other.type_hash for other in sequence[start:stop]] == types
        ):
            taken[start:stop] = b"\1" * run.period
            found.append((start, stop))
    return found


def _opens_block(level: Level, segment: Segment) -> tuple[bool, bool]:
    """How well a block starts here: best at attention, else at a layer."""
    meanings = level.maker.flow.meanings
    nodes = (index for position in segment.members for index in level.parts[position].nodes)
    attends = any(meanings[index].category in ("attention", "softmax") for index in nodes)
    return attends and segment.layers > 0, segment.layers > 0


def _category(level: Level, segment: Segment) -> str:
    """What a segment does: the category of its layer if it has one, else of its last operator."""
    maker = level.maker
    nodes = [
        index for position in segment.members for index in level.parts[position].nodes if maker.shown[index]
    ]
    categories = {
        maker.flow.meanings[index].category for index in nodes if maker.layers[index] or not segment.layers
    }
    return next((name for name in _TELLING if name in categories), "other")


def _stages(level: Level, sequence: list[Segment]) -> list[Members]:
    """Split a chain so that each stage holds one layer or region and the light operators around it."""
    stages: list[list[Segment]] = []
    light: list[Segment] = []
    previous: Segment | None = None
    for segment in [*sequence, None]:
        if segment and not segment.layers:
            light.append(segment)
            continue
        trailing = _count_trailing(level, previous, light, segment)
        if trailing:
            stages[-1] += light[:trailing]
        rest = light[trailing:]
        if segment and _takes_lead(level, rest, segment):
            stages.append([*rest, segment])
        else:
            stages += [rest, [segment]] if segment else [rest]
        light, previous = [], segment
    return [_joined(stage) for stage in stages if stage]


def _is_single_layer(segment: Segment) -> bool:
    return segment.boxes == 1 and segment.layers == 1


def _count_trailing(
    level: Level, layer: Segment | None, light: list[Segment], following: Segment | None
) -> int:
    """How many of the light segments after a layer belong with it."""
    if layer is None or (layer.boxes == 1 and layer.layers > 1):
        return 0
    categories = [_category(level, segment) for segment in light]
    if _is_single_layer(layer):
        count = len(light)
        while count and following and _is_single_layer(following) and categories[count - 1] == "layout":
            count -= 1
        return count
    closing = level.parts[layer.members[-1]].nodes[-1]
    finishing = {"quantization"} if level.maker.flow.meanings[closing].concatenates else _FINISHES_BLOCK
    return next((at for at, category in enumerate(categories) if category not in finishing), len(light))


def _takes_lead(level: Level, light: list[Segment], layer: Segment) -> bool:
    """Whether light segments that finish nothing begin the next stage, as in BN·Relu·Conv."""
    if not _is_single_layer(layer):
        return False
    return not (
        light and _category(level, light[-1]) == "pooling" and _category(level, layer) == "convolution"
    )

"""Cuts a level into sequences of regions that have one way in and one way out."""

from collections import defaultdict
from functools import cached_property
from itertools import islice

from msgspec import Struct

from opscope.ir.topology import connected_components, longest_paths, reached, reverse
from opscope.structure.level import Level, Members, edges_among
from opscope.structure.operands import is_idle
from opscope.structure.tree import Noise

_PASSES = 8  # how often, on average, a part may be looked at
_BROADCASTS = ("mask", "positions")
_TANGLED_SHARE = 0.9
_MOST_SHARED = 16  # operators
_MOST_BRANCHES = 3  # beside the longest; more readers of one outer tensor are a broadcast


class Segment(Struct):
    """A part that every path crosses, last, after all that lies between it and the one before."""

    members: Members
    shown: int
    layers: int
    hash: int
    type_hash: int
    boxes: int


def segment_of(level: Level, members: Members) -> Segment:
    parts, visible = level.parts, level.visible
    segment = Segment(members, 0, 0, 0, 0, 0)
    kin = 0
    for position in members:
        part = parts[position]
        segment.shown += part.shown
        segment.layers += part.layers
        segment.hash += part.hash
        segment.type_hash += part.type_hash
        segment.boxes += visible[position]
        kin += part.kin
    if kin and segment.layers > 1:  # a shift or a quantized weight does not end a run of layers
        segment.hash = kin + segment.layers
    return segment


class Regions:
    """Follows data alone: shapes, training parts, control edges and broadcast tensors are set aside."""

    def __init__(self, level: Level) -> None:
        self.level = level
        self.sequences: list[list[Segment]] = []
        self.copies: list[Members] = []  # branches side by side that look identical
        self.tangled = False  # whether cutting only ever peeled the edges of one large region
        maker, parts = level.maker, level.parts
        carries = [
            bool(part.shown) or level.noise(position) in (Noise.PLUMBING, Noise.QUANTIZE)
            for position, part in enumerate(parts)
        ]
        self._weights = [part.shown for part in parts]
        self._zeros = [0] * len(parts)
        self._before = list(level.before) if maker.all_stream else edges_among(parts, maker.streams)
        # Masks and positions serve all layers, even where only one or two read them.
        if aside := {at for at, part in enumerate(parts) if part.match and part.match.block in _BROADCASTS}:
            self._before = [[other for other in others if other not in aside] for others in self._before]
        self._after = reverse(self._before)
        self._drop_broadcasts()

        self._regions: list[Members] = []
        self._enqueue([position for position in range(len(parts)) if carries[position]])
        outermost = len(self._regions)
        budget = _PASSES * len(parts)
        for number, region in enumerate(self._regions):
            budget -= len(region)
            if budget < 0:
                self.tangled = len(region) > _TANGLED_SHARE * len(parts)
                break
            self._cut(region, number < outermost)

    def _drop_broadcasts(self) -> None:
        """Cut off any tensor whose alike readers enter the stream at three or more depths."""
        before, after, parts = self._before, self._after, self.level.parts
        busy = [position for position, readers in enumerate(after) if len(readers) > 2]
        if not busy:
            return
        depths = longest_paths(range(len(parts)), before, self._weights)
        entries = [0] * len(parts)  # the depth at which a part's result first meets another
        for position in reversed(range(len(parts))):
            onward = after[position] if len(before[position]) < 2 else ()
            entries[position] = min(map(entries.__getitem__, onward), default=depths[position])
        meanings = self.level.maker.flow.meanings
        for position in busy:
            alike: dict[int, Members] = defaultdict(list)
            for reader in after[position]:
                alike[parts[reader].type_hash].append(reader)
            dropped: set[int] = set()
            for readers in alike.values():
                meaning = meanings[parts[readers[0]].nodes[0]]
                # The branches of one Inception block can end at three or four depths.
                if len({entries[reader] for reader in readers}) > (
                    4 if meaning.category == "convolution" else 2
                ):
                    # A feature map that every later layer concatenates still flows into the first.
                    if meaning.concatenates:
                        first = min(map(entries.__getitem__, readers))
                        readers = [reader for reader in readers if entries[reader] > first]
                    dropped.update(readers)
            for reader in dropped:
                before[reader] = [other for other in before[reader] if other != position]
            after[position] = [reader for reader in after[position] if reader not in dropped]

    def _enqueue(self, positions: Members) -> None:
        self._enqueue_branches(connected_components(positions, self._before, self._after))

    def _enqueue_branches(self, branches: list[Members]) -> None:
        if len(branches) == 1:
            self._regions += branches
            return
        alike: dict[int, list[Segment]] = defaultdict(list)
        for branch in (segment_of(self.level, members) for members in branches):
            if branch.boxes:
                alike[branch.hash].append(branch)
        for found in alike.values():
            copies = found[0].boxes > 1 and are_many(len(found), found[0].layers)
            (self.copies if copies else self._regions).extend(branch.members for branch in found)

    def _cut(self, region: Members, outermost: bool) -> None:
        if len(region) == 1:
            self.sequences.append([segment_of(self.level, region)])
            return
        trunk, starts, ends = self._trunk(region, outermost)
        closed, unclosed = self._sweep(trunk, starts, ends)
        branches = connected_components(unclosed, self._before, self._after)
        if not closed and len(branches) == 1:
            self._enqueue([position for position in region if position not in ends])
            self._enqueue(sorted(ends))
            return
        if len(trunk) < len(region):
            self._enqueue(self._attach_sides(region, closed, branches))
        self._enqueue_branches([sorted(branch) for branch in branches])
        self._add_sequence([segment_of(self.level, members) for members in closed])

    def _trunk(self, region: Members, outermost: bool) -> tuple[Members, set[int], set[int]]:
        """All that lies between the two ends of the longest paths, and those ends."""
        before, after = self._before, self._after
        inside = set(region)
        starts = {at for at in self._farthest(region[::-1], after) if inside.isdisjoint(before[at])}
        ends = {at for at in self._farthest(region, before) if inside.isdisjoint(after[at])}
        if outermost:
            starts |= self._skip_targets(region, starts)
        above = reached(ends, region[::-1], before)
        return reached(starts, above[::-1], after), starts, ends

    def _farthest(self, order: Members, edges: list[Members]) -> Members:
        """Where the longest paths end."""
        lengths = longest_paths(order, edges, self._weights, self._zeros)
        found, longest = [], 0
        for position in order:
            if lengths[position] > longest:
                found, longest = [position], lengths[position]
            elif lengths[position] == longest:
                found.append(position)
            lengths[position] = 0
        return found

    def _skip_targets(self, region: Members, starts: set[int]) -> set[int]:
        """The joins and branches that read what the region starts from: paths that fork outside it."""
        maker, parts = self.level.maker, self.level.parts
        read = {source for at in starts for index in parts[at].nodes for source in maker.streams[index]}
        read.difference_update(*(parts[at].nodes for at in starts))
        joins: dict[int, set[int]] = defaultdict(set)
        branches: set[int] = set()
        for position in region:
            if len(parts[position].nodes) == 1 and position not in starts:
                index = parts[position].nodes[0]
                if not self._before[position] and not read.isdisjoint(maker.streams[index]):
                    branches.add(position)
                if maker.flow.meanings[index].joins or maker.flow.meanings[index].concatenates:
                    for source in maker.streams[index]:
                        if source in read or self._enters_changed(source, index):
                            joins[source].add(position)
        skips = {position for found in joins.values() if len(found) == 1 for position in found}
        return skips | branches if len(branches) <= _MOST_BRANCHES else skips

    def _enters_changed(self, source: int, join: int) -> bool:
        """Whether a tensor from outside also comes in after a norm, done once for several blocks."""
        maker, inside = self.level.maker, self._nodes
        near = [source]
        for index in islice(near, 0 if source in inside else _MOST_SHARED):
            for reader in islice(maker.flow.readers[index], _MOST_SHARED):
                if reader in inside:
                    if index != source and reader != join and maker.shown[reader]:
                        return True
                elif not maker.layers[reader] and maker.noise[reader] != Noise.SHAPE and reader not in near:
                    near.append(reader)
        return False

    @cached_property
    def _nodes(self) -> set[int]:
        return {index for part in self.level.parts for index in part.nodes}

    def _sweep(self, trunk: Members, starts: set[int], ends: set[int]) -> tuple[list[Members], Members]:
        """Split the trunk after each part that no edge passes by. What follows the last is returned apart."""
        on_trunk = set(trunk)
        reach = max(starts & on_trunk)
        closed: list[Members] = []
        members: Members = []
        for position in trunk:
            members.append(position)
            if reach <= position:
                closed.append(members)
                members = []
            if position in ends:
                reach = trunk[-1] + 1
            for other in self._after[position]:
                if other > reach and other in on_trunk:
                    reach = other
        return closed, members

    def _attach_sides(self, region: Members, closed: list[Members], branches: list[Members]) -> Members:
        """Give each piece the side branches that only feed it, or only leave its inside. Return the rest."""
        pieces = closed + branches
        owner = {position: number for number, members in enumerate(pieces) for position in members}
        cuts = {members[-1] for members in closed}
        sides = [position for position in region if position not in owner]
        # The mask may be made of an idle operator's shape, which in a layer would close a cycle.
        flow, parts = self.level.maker.flow, self.level.parts
        idle = {
            position
            for position in sides
            if not parts[position].origin and is_idle(flow, parts[position].nodes[0])
        }
        inside = set(region)
        for order, edges in ((sides[::-1], self._after), (sides, self._before)):
            for position in order:
                others = inside.intersection(edges[position])
                owners = set(map(owner.get, others))
                if (
                    position in owner
                    or position in idle
                    or len(owners) != 1
                    or (edges is self._before and others <= cuts)
                ):
                    continue
                if (number := owners.pop()) is not None:
                    owner[position] = number
                    pieces[number].insert(-1, position)
        return [position for position in sides if position not in owner]

    def _add_sequence(self, segments: list[Segment]) -> None:
        """Open up a region that is most of the level: wrapping it would explain nothing."""
        blocks = sum(segment.boxes > 1 and segment.layers > 0 for segment in segments)
        most = self.level.count * (0.75 if blocks > 1 else 0.5)
        sequence: list[Segment] = []
        for segment in segments:
            if segment.boxes > max(most, 1):
                self.sequences.append(sequence)
                self._enqueue(sorted(segment.members[:-1]))
                sequence = [segment_of(self.level, segment.members[-1:])]
            else:
                sequence.append(segment)
        self.sequences.append(sequence)


def are_many(count: int, layers: int) -> bool:
    """Whether alike branches are worth stacking. Query, key and value read better side by side."""
    return count > 3 or (count > 1 and count * layers > 5)

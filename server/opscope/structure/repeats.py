"""Stacks sibling scopes that are one kind of module with the same weight shapes."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Hashable

from opscope.structure.level import Level, Members
from opscope.structure.names import stem, without_last_number
from opscope.structure.parts import Part, Parts, enclose
from opscope.structure.regions import are_many
from opscope.structure.variants import Roster

_FEWEST_LEFT = 4  # layers


def _may_repeat(part: Part) -> bool:
    """A scope, or a layer whose scope was dissolved."""
    return part.origin in ("declared", "inferred") or (
        part.origin is None and bool(part.name and part.layers)
    )


def has_lookalikes(parts: list[Part]) -> bool:
    keys = [part.kin or part.hash or len(part.nodes) for part in parts if _may_repeat(part)]
    return len(set(keys)) < len(keys)


def stack_repeats(level: Level) -> Level:
    """Stack scopes of one kind that follow one another, then those that lie side by side."""
    maker = level.maker
    if not (lookalikes := _lookalikes(level)):
        return level
    runs = [run for alike in lookalikes for run in _chains(level, alike)]
    runs = _with_trimmed_ends(level, [run for run in runs if _worth_a_sequence(level, run)])
    rosters = {level.parts[run[0]]: Roster(maker, [level.parts[at] for at in run]) for run in runs}
    runs = [
        run
        for run in runs
        if len(run) > 2
        or level.parts[run[0]].origin == "declared"
        or not _are_wired_otherwise(rosters[level.parts[run[0]]])
    ]
    level = level.gather(runs, lambda parts: _stack(maker, parts, rosters[parts[0]], False))

    # With no edges, all parts lie side by side. Only their names keep `layer2.0` apart from `layer3.0`.
    is_unwired = maker.flow.model.provenance == "names"
    rows: dict[tuple[int, int, str], Members] = defaultdict(list)
    for number, alike in enumerate(_lookalikes(level) if runs else lookalikes):
        for position in alike:
            container = without_last_number(level.parts[position].name) if is_unwired else ""
            rows[number, level.generations[position], container].append(position)
    found = [row for row in rows.values() if _worth_a_row(level, row)]
    return level.gather(found, lambda parts: _stack(maker, parts, Roster(maker, parts), True))


def _lookalikes(level: Level) -> list[Members]:
    """Parts with the same weight shapes that are one kind of module, by name or by their operators."""
    maker, parts = level.maker, level.parts
    kindred: dict[int, Members] = defaultdict(list)
    for position, part in enumerate(parts):
        if _may_repeat(part):
            # What a switch hides whole, such as a layer's gradients, has no hash of its own.
            key = part.kin or part.hash or sum(map(maker.identity.hashes.__getitem__, part.nodes))
            kindred[key].append(position)
    found: dict[Hashable, Members] = defaultdict(list)
    for kin, members in kindred.items():
        if len(members) < 2:
            continue
        kinds = [_kind(maker, parts[position]) for position in members]
        counts = Counter(kinds)
        for position, kind in zip(members, kinds, strict=True):
            found[kin, kind if kind and counts[kind] > 1 else parts[position].hash].append(position)
    return [alike for alike in found.values() if len(alike) > 1]


def _kind(maker: Parts, part: Part) -> tuple[Hashable, ...]:
    """What parts must share to be one kind of module though their operators differ."""
    if part.origin == "declared":
        return stem(part.name), maker.flow.model.scope_types.get(part.path)
    if part.origin is None:
        return (stem(part.name),)
    if part.layers > 1 and part.kin:
        return (part.layers,)
    # Among so few operators, one more makes another block: a stage that ends in a pooling, say.
    return part.layers, sum(not maker.noise[index] for index in part.nodes), None


def _with_trimmed_ends(level: Level, runs: list[Members]) -> list[Members]:
    """Add a first or last layer that an exporter has trimmed: its input was constant, or a result unused."""
    maker, parts = level.maker, level.parts
    taken = {position for run in runs for position in run}

    def weights(part: Part) -> Counter[int]:
        return Counter(filter(None, map(maker.identity.kins.__getitem__, part.nodes)))

    def is_same_kind(part: Part, whole: Part) -> bool:
        if whole.origin == "declared":
            return _kind(maker, part) == _kind(maker, whole)
        return part.origin == "inferred" and any(
            index in maker.static and maker.flow.meanings[index].category == "linear" for index in part.nodes
        )

    for run in runs:
        whole = parts[run[0]]
        if whole.origin is None or len(run) < 3:
            continue
        # Without names, only a constant input shows that a layer was trimmed.
        for neighbours in (level.before[run[0]], level.after[run[-1]] if whole.origin == "declared" else ()):
            for position in neighbours:
                part = parts[position]
                if (
                    position not in taken
                    and max(whole.layers / 2, _FEWEST_LEFT) <= part.layers < whole.layers
                    and is_same_kind(part, whole)
                    and weights(part) <= weights(whole)
                ):
                    taken.add(position)
                    insort(run, position)
                    break
    return runs


def _chains(level: Level, alike: Members) -> list[Members]:
    """The runs among `alike` in which each part reads the one before. A run ends where it would fork."""
    inside = set(alike)

    def nearest(others: Members, sign: int) -> int:
        found = sorted((sign * level.generations[other], other) for other in others if other in inside)
        return found[0][1] if found and (len(found) == 1 or found[0][0] < found[1][0]) else -1

    following = {position: nearest(level.after[position], 1) for position in alike}
    ending_at: dict[int, Members] = {}
    for position in alike:
        previous = nearest(level.before[position], -1)
        ending_at[position] = run = ending_at.pop(previous) if following.get(previous) == position else []
        run.append(position)
    return [run for run in ending_at.values() if len(run) > 1]


def _share_a_stem(level: Level, members: Members) -> bool:
    return len(Counter(stem(level.parts[position].name) for position in members)) == 1


def _share_a_neighbour(level: Level, row: Members) -> bool:
    shared = (
        set(edges[row[0]]).intersection(*map(edges.__getitem__, row)) for edges in (level.before, level.after)
    )
    return any(level.visible[position] for found in shared for position in found)


def _worth_a_sequence(level: Level, run: Members) -> bool:
    """Two scopes with unrelated names, such as an encoder and a decoder, are better seen apart."""
    first = level.parts[run[0]]
    if first.origin is None or (first.match and not first.layers):  # one layer's last norm meets the next one
        return len(run) > 2
    return len(run) > 2 or _share_a_stem(level, run)


def _are_wired_otherwise(roster: Roster) -> bool:
    """As self-attention and cross-attention are, which have the same weights and no names to say so."""
    variants = roster.variety.variants if roster.variety else []
    return any(departure.kind == "wiring" for variant in variants for departure in variant.departures)


def _worth_a_row(level: Level, row: Members) -> bool:
    first = level.parts[row[0]]
    if len(row) < 2:
        return False
    if len(row) < 4 and first.match and not first.name and not _share_a_neighbour(level, row):
        return False  # an encoder's attention and a decoder's lie side by side only by chance
    if len(row) > 3 or not first.name:
        return are_many(len(row), first.layers)
    if not _share_a_stem(level, row) or first.origin is None:
        return False
    readers = {tuple(level.after[position]) for position in row}
    return first.layers > 1 or len(readers) == 1


def _stack(maker: Parts, parts: list[Part], roster: Roster, parallel: bool) -> Part:
    scopes = [part if part.origin else _own_scope(maker, part) for part in parts]
    forms = roster.forms
    for first, *others in roster.copies:
        template, order = scopes[first], forms[first].order
        layout = _inner_scopes(maker, template, order)
        for position in others:
            member, own = scopes[position], forms[position].order
            is_whole = len(own) == len(member.nodes) == len(template.nodes)
            if is_whole and member.origin == template.origin and _inner_scopes(maker, member, own) == layout:
                member.twin = template, dict(zip(order, own, strict=True))
    repeat = enclose(scopes, "repeat")
    repeat.parallel = parallel
    repeat.variety = roster.variety
    return repeat


def _own_scope(maker: Parts, leaf: Part) -> Part:
    scope = enclose([leaf], "declared", leaf.name)
    scope.path = maker.paths[leaf.nodes[0]]
    return scope


def _inner_scopes(maker: Parts, part: Part, order: list[int]) -> list[tuple[str, ...]]:
    """Where each node lies below the part. Members that agree in this can share one arrangement."""
    paths, depth = maker.paths, len(part.path)
    return [paths[index][depth:] for index in order]

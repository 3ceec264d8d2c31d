"""Stacks identical sibling scopes."""

from collections import Counter, defaultdict

from opscope.structure.level import Level, Members
from opscope.structure.names import stem
from opscope.structure.parts import Part, Parts, enclose
from opscope.structure.regions import are_many


def _may_repeat(part: Part) -> bool:
    """A scope, or a layer whose scope was dissolved."""
    return part.origin in ("declared", "inferred") or (
        part.origin is None and bool(part.name and part.layers)
    )


def has_lookalikes(parts: list[Part]) -> bool:
    keys = [(part.hash, len(part.nodes)) for part in parts if _may_repeat(part)]
    return len(set(keys)) < len(keys)


def stack_repeats(level: Level) -> Level:
    """Stack identical scopes that follow one another, then those that lie side by side."""
    orders: dict[Part, tuple[int, list[int]]] = {}

    def confirmed(level: Level, candidates: list[Members], key: dict[int, int]) -> list[Members]:
        identical: dict[tuple[int, int], Members] = defaultdict(list)
        for position in sorted(position for found in candidates for position in found):
            part = level.parts[position]
            if part not in orders:
                orders[part] = level.maker.identity.form(part.nodes)
            identical[orders[part][0], key.get(position, 0)].append(position)
        return list(identical.values())

    def stack(parts: list[Part], parallel: bool) -> Part:
        return _stack(level.maker, parts, [orders[part][1] for part in parts], parallel)

    candidates = [run for alike in _lookalikes(level) for run in _chains(level, alike)]
    runs = [run for alike in confirmed(level, candidates, {}) for run in _chains(level, alike)]
    level = level.gather(
        [run for run in runs if _worth_a_sequence(level, run)], lambda parts: stack(parts, False)
    )

    rows: dict[tuple[int, int], Members] = defaultdict(list)
    for number, alike in enumerate(_lookalikes(level)):
        for position in alike:
            rows[number, level.generations[position]].append(position)
    candidates = [row for row in rows.values() if _worth_a_row(level, row)]
    if not candidates:
        return level
    found = [row for row in confirmed(level, candidates, level.generations) if _worth_a_row(level, row)]
    return level.gather(found, lambda parts: stack(parts, True))


def _lookalikes(level: Level) -> list[Members]:
    found: dict[tuple[int, int], Members] = defaultdict(list)
    for position, part in enumerate(level.parts):
        if _may_repeat(part):
            found[part.hash, len(part.nodes)].append(position)
    return [alike for alike in found.values() if len(alike) > 1]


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


def _worth_a_sequence(level: Level, run: Members) -> bool:
    """Two scopes with unrelated names, such as an encoder and a decoder, are better seen apart."""
    return len(run) > 2 or (_share_a_stem(level, run) and level.parts[run[0]].origin is not None)


def _worth_a_row(level: Level, row: Members) -> bool:
    first = level.parts[row[0]]
    if len(row) < 2:
        return False
    if len(row) > 3 or not first.name:
        return are_many(len(row), first.layers)
    if not _share_a_stem(level, row) or first.origin is None:
        return False
    readers = {tuple(level.after[position]) for position in row}
    return first.layers > 1 or len(readers) == 1


def _stack(maker: Parts, parts: list[Part], orders: list[list[int]], parallel: bool) -> Part:
    members = [part if part.origin else _own_scope(maker, part) for part in parts]
    first = members[0]
    layout = _inner_scopes(maker, first, orders[0])
    for member, order in zip(members[1:], orders[1:], strict=True):
        if member.origin == first.origin and _inner_scopes(maker, member, order) == layout:
            member.twin = first, dict(zip(orders[0], order, strict=True))
    repeat = enclose(members, "repeat")
    repeat.parallel = parallel
    return repeat


def _own_scope(maker: Parts, leaf: Part) -> Part:
    scope = enclose([leaf], "declared", leaf.name)
    scope.path = maker.paths[leaf.nodes[0]]
    return scope


def _inner_scopes(maker: Parts, part: Part, order: list[int]) -> list[tuple[str, ...]]:
    """Where each node lies below the part. Members that agree in this can share one arrangement."""
    paths, depth = maker.paths, len(part.path)
    return [paths[index][depth:] for index in order]

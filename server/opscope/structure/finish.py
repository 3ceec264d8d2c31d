"""Turns the arranged parts into the final tree: copies twins, gives titles and places the folded nodes."""

import re
from collections import defaultdict

from opscope.ir.node_columns import as_mask
from opscope.structure.contents import ANY_OPERATORS, Contents
from opscope.structure.names import Prefixes, after_children, relative, span, without_last_number
from opscope.structure.parts import Part, Parts
from opscope.structure.recognition import Match
from opscope.structure.tree import Noise, Scope
from opscope.structure.variants import renamed

_CONTAINER = re.compile(r"Sequential|ModuleList|CellList")  # classes that say nothing of what is inside
_MOST_COUNTED = 64
_MOST_OTHER_LAYERS = 3  # such as embeddings, or the convolutions of a Conformer

Renaming = dict[int, int] | None  # from a template's nodes to those of the twin being copied


class Finisher:
    def __init__(self, maker: Parts, spelled: dict[int, Match], described: int) -> None:
        self._spelled = spelled
        self._sublayers: dict[Part, tuple[int, int, int]] = {}
        self._maker = maker
        self._described = described
        self._prefixes = Prefixes(maker.flow)
        self._titles: dict[Part, tuple[str, str]] = {}
        self._held: dict[Part, Contents] = {}
        self._nameless: set[Part] = set()
        self._has_rows = maker.flow.columns.reading(as_mask(maker.flow.constants.folded)).tolist()
        self._carriers: dict[int, list[int]] = defaultdict(list)  # by graph, each before its operands
        for index in reversed(maker.flow.constants.carriers):
            if maker.flow.constants.folded[index]:
                self._carriers[maker.flow.model.nodes[index].graph].append(index)

    def tree(self, graph: int, root: Part) -> Scope:
        top = Scope(self._maker.flow.model.graphs[graph].name)
        scopes = [top]
        parents = [-1]
        homes: dict[int, int] = {}  # from a node to its position in `scopes`
        pending: list[tuple[Part, int, Renaming, str]] = [(root, 0, None, "")]
        while pending:
            part, number, renaming, outer = pending.pop()
            children = scopes[number].children
            for child in part.parts:
                if child.origin is None:
                    index = child.nodes[0] if renaming is None else renaming[child.nodes[0]]
                    children.append(index)
                    homes[index] = number
                    continue
                template, inner = child, renaming
                if child.twin:
                    template, inner = child.twin
                    if renaming is not None:
                        inner = {original: renaming[copy] for original, copy in inner.items()}
                scope, prefix = self._scope(child, template, inner, outer)
                if template.variety:
                    scope.variety = renamed(template.variety, inner)
                children.append(scope)
                pending.append((template, len(scopes), inner, prefix))
                scopes.append(scope)
                parents.append(number)
        self._place_folded(graph, scopes, parents, homes)
        for number in sorted(set(parents[1:]), reverse=True):
            _title_from_children(scopes[number], not number)
        for scope in scopes:
            if scope.origin == "repeat":
                _number_namesakes([child for child in scope.children if isinstance(child, Scope)])
        return top

    def _scope(self, part: Part, template: Part, renaming: Renaming, outer: str) -> tuple[Scope, str]:
        """The scope for a part, and the prefix of names that its title stands for."""
        if match := template.match:
            if part.origin == "declared":
                return Scope(part.name, "declared", [], match.title, False, match.block, match.facts), outer
            return Scope(match.title, "inferred", [], match.detail, False, match.block, match.facts), outer
        origin = part.origin or "declared"
        kind = self._maker.flow.model.scope_types.get(part.path) if origin == "declared" else None
        if kind and not part.name.endswith(kind) and not _CONTAINER.match(kind):
            return Scope(part.name, origin, [], kind), outer
        if template not in self._titles:
            self._titles[template] = self._describe(template)
        holds, detail = self._titles[template]
        if origin == "declared":
            return Scope(part.name, origin, [], holds), outer
        if part.name or origin == "repeat":
            detail = holds if part.layers or part.name == "loop" else ""
            return Scope(part.name, origin, [], detail, part.parallel), outer
        if template not in self._nameless:
            shown = [index for index in template.nodes if self._maker.shown[index]]
            members = shown if renaming is None else [renaming[index] for index in shown]
            prefix = self._prefixes.of(members, template.layers > 0)
            name = relative(prefix, outer)
            if name and not all(name in self._maker.paths[index] for index in members):
                return Scope(name, origin, [], holds), prefix
            self._nameless.add(template)
        if origin == "inferred" and (name := after_children(self._maker, template)):
            return Scope(name, origin, [], holds), outer
        if origin == "group":
            return Scope("", origin, [], holds), outer
        return Scope(holds, origin, [], detail), outer

    def _describe(self, part: Part) -> tuple[str, str]:
        """What a part holds, and a second line for when that is its title."""
        if part.origin == "repeat":
            return "", ""
        kind = self._by_blocks(part)
        if kind and (part.origin == "declared" or part.name):
            return kind, ""
        contents = self._contents(part)
        if kind := kind or contents.kind or self._several(part):
            return kind, contents.tally() or contents.operators()
        if part.layers > 3 and (part.origin == "declared" or part.name):
            return contents.tally(), ""
        if part.origin == "inferred" and (source := contents.prepared_input()):
            return f"prepare {source}", contents.operators()
        if part.origin == "inferred" and not part.name and (modest := contents.modest_title()):
            return modest, contents.operators()
        return contents.operators(), contents.weight_shape() if part.layers == 1 else contents.tally()

    def _by_blocks(self, part: Part) -> str:
        """`transformer layer` and the like, for a scope whose layers are nearly all in recognised blocks."""
        if part.layers == 1 and any(
            child.match and child.match.block == "patch-embedding" for child in part.parts
        ):
            return "patch embedding" if part.name else "embeddings"
        attentions, networks, layers = self._count_sublayers(part)
        if not layers or part.layers - layers > _MOST_OTHER_LAYERS * (attentions > 0):
            return ""
        if not (attentions and networks):
            return (
                "" if attentions + networks > 1 else "attention block" if attentions else "feed-forward block"
            )
        count = min(attentions, networks)
        if networks not in (count, 2 * count) or attentions not in (count, 2 * count - 1, 2 * count):
            return ""
        return "transformer layer" if count == 1 else f"{count} transformer layers"

    def _count_sublayers(self, part: Part) -> tuple[int, int, int]:
        """The attentions, the feed-forward networks and mixtures, and the layers in them all."""
        part = part.twin[0] if part.twin else part
        if part.match or not part.origin or part.layers < 2:
            block = part.match and part.match.block
            is_attention, is_network = block == "attention", block in ("feed-forward", "experts")
            return is_attention, is_network, part.layers * (is_attention or is_network)
        if part not in self._sublayers:
            attentions, networks, layers = map(sum, zip(*map(self._count_sublayers, part.parts), strict=True))
            self._sublayers[part] = attentions, networks, layers
        return self._sublayers[part]

    def _contents(self, part: Part) -> Contents:
        if part not in self._held:
            self._held[part] = Contents(self._maker, self._counted(part), self._spelled)
        return self._held[part]

    def _counted(self, part: Part) -> list[int]:
        if self._described == len(self._maker.noise):
            return part.nodes
        return [index for index in part.nodes if index < self._described] or part.nodes

    def _several(self, part: Part) -> str:
        """`3 multi-branch blocks`, for a scope that holds only blocks of one kind."""
        stacks = (child.parts if child.origin == "repeat" else [child] for child in part.parts if child.shown)
        children = [child for stack in stacks for child in stack]
        children = [child for child in children if min(child.nodes) < self._described] or children
        if not 1 < len(children) <= _MOST_COUNTED or not all(
            child.origin == "inferred" and child.layers > 1 and not child.match for child in children
        ):
            return ""
        kinds = {self._by_blocks(child) or self._contents(child).kind for child in children}
        kind = kinds.pop()
        return f"{len(children)} {kind}s" if not kinds and kind.endswith(("block", "layer")) else ""

    def _place_folded(
        self, graph: int, scopes: list[Scope], parents: list[int], homes: dict[int, int]
    ) -> None:
        """Put each weight in the innermost scope that holds all its readers, training parts aside."""
        flow, noise = self._maker.flow, self._maker.noise
        nodes, folded = flow.model.nodes, flow.constants.folded
        used: dict[int, int] = {}
        trained: dict[int, int] = {}

        def serve(reader: int, home: int, found: dict[int, int]) -> None:
            for value in nodes[reader].inputs:
                if value and (row := value.producer) >= 0 and folded[row]:
                    first, second = found.setdefault(row, home), home
                    while first != second:  # a scope is numbered after its parent
                        first, second = (
                            (parents[first], second) if first > second else (first, parents[second])
                        )
                        found[row] = first

        for index in filter(self._has_rows.__getitem__, homes):
            serve(index, homes[index], trained if noise[index] == Noise.TRAINING else used)
        for index in self._carriers[graph]:
            found = used if index in used else trained
            serve(index, found.get(index, 0), found)
        for index in filter(folded.__getitem__, flow.model.graphs[graph].nodes):
            home = used[index] if index in used else trained.get(index, 0)
            while scopes[home].origin == "repeat":
                home = parents[home]
            scopes[home].children.append(index)


def _title_from_children(scope: Scope, is_root: bool) -> None:
    inner = [child for child in scope.children if type(child) is Scope]
    if scope.origin == "repeat":
        scope.name = span([member.name for member in inner], shows_gaps=scope.parallel)
        scope.detail = inner[0].detail
    elif len(scope.children) == 1 and inner and inner[0].origin == "repeat" and not (is_root or scope.block):
        only = inner[0]
        if scope.origin == "declared":
            only.name = only.name if only.name.startswith(f"{scope.name}.") else f"{scope.name}/{only.name}"
        scope.name, scope.origin, scope.detail = only.name, only.origin, only.detail
        scope.children, scope.parallel = only.children, only.parallel
        scope.variety = only.variety
    elif scope.origin == "inferred" and (scope.name.endswith(("blocks", ANY_OPERATORS)) or "·" in scope.name):
        members = [
            member for child in inner for member in (child.children if child.origin == "repeat" else [child])
        ]
        names = [member.name for member in members if isinstance(member, Scope)]
        if len(set(names)) == len(names) > 2 and len(set(map(without_last_number, names))) == 1:
            detail = f"{len(names)} blocks" if scope.name == ANY_OPERATORS else scope.name
            scope.name, scope.detail = span(names), detail
    bands = [child for child in inner if child.origin == "group" and not child.name]
    for number, band in enumerate(bands, 1):
        band.name = f"part {number} of {len(bands)}"


def _number_namesakes(members: list[Scope]) -> None:
    """Members of a stack that are titled by what they hold would otherwise all read the same."""
    if len({member.name for member in members}) < len(members):
        for number, member in enumerate(members, 1):
            if member.origin != "declared":
                member.name = f"{member.name} #{number}"

"""Blocks in words: a box's figures, and the lines that sum up a model. The page translates each phrase."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from opscope import formats
from opscope.ir import Model
from opscope.ir.node_columns import NodeColumns, listed
from opscope.operators import Meaning
from opscope.structure.recognition.activations import TITLES as ACTIVATIONS
from opscope.structure.recognition.norms import TITLES as NORMS
from opscope.structure.tree import Block, Facts, Scope, Structure

Line = list[str]  # phrases

_MOST_STACKS = 6
_LEAST_CONVOLUTIONS, _LEAST_SHARE = 3, 0.2


class _Layer(Struct):
    attention: Facts
    crosses: bool
    network: Facts | None = None


def _counted(count: object, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _each(facts: Facts, **phrases: str) -> Line:
    return [phrase.format(facts[name]) for name, phrase in phrases.items() if facts.get(name)]


def _window(facts: Facts) -> Line:
    return _each(facts, window="{0}×{0} windows" if facts.get("tiled") else "window {}")


def _activation(facts: Facts) -> Line:
    name = str(facts.get("activation", ""))
    return [ACTIVATIONS.get(name, name)] if name else []


def _experts(facts: Facts) -> Line:
    return _each(facts, experts="{} experts", top_k="{} chosen", shared="shared expert")


def figures(block: Block, facts: Facts) -> Line:
    """The most telling first, since a box has room for two or three."""
    if block == "attention":
        heads = [_counted(facts["heads"], "head")] if "heads" in facts else []
        if facts.get("kv_heads", 0) not in (0, facts.get("heads")):
            heads.append(_counted(facts["kv_heads"], "KV head"))
        return heads + _window(facts)
    if block == "feed-forward":
        return _each(facts, hidden="hidden width {}") + _activation(facts)
    if block == "patch-embedding":
        return _each(facts, patch="{0}×{0} patches", width="width {}")
    return _experts(facts) if block in ("experts", "router") else []


def blocks_in(root: Scope) -> Iterator[tuple[Block, Facts]]:
    """Each before those inside it, and in the order that data flows."""
    pending = [root]
    while pending:
        scope = pending.pop()
        if scope.block:
            yield scope.block, scope.facts
        for child in reversed(scope.children):
            if type(child) is Scope:
                pending.append(child)


def summed_up(model: Model, structure: Structure) -> list[str]:
    if not model.graphs:
        return []
    columns = structure.columns or NodeColumns(model.nodes)
    operators = formats.named(model.format).operators

    def those(test: Callable[[Meaning], bool]) -> list[int]:
        return listed(columns.having(lambda type: test(operators(type.domain).meaning(type.op))))

    attending = map(model.nodes.__getitem__, those(lambda meaning: meaning.operation == "linear_attention"))
    linear = sum(node.kind == "op" and node.graph == model.main for node in attending)
    convolutions = those(lambda meaning: meaning.category == "convolution")
    layers = _layer_lines(blocks_in(structure.full[model.main]), linear)
    return [*_convolution_line(convolutions, structure), *layers]


def _convolution_line(convolutions: list[int], structure: Structure) -> Line:
    """Without it, the few attention layers of a U-Net or a vocoder would pass for the model."""
    sizes = [size for index in convolutions if (size := structure.params[index])]
    if len(sizes) < _LEAST_CONVOLUTIONS or any(structure.unknown_weights):
        return []
    share = sum(sizes) / sum(structure.params)
    return [f"{len(sizes)} convolutions with {share:.0%} of the parameters"] if share >= _LEAST_SHARE else []


def _layer_lines(blocks: Iterable[tuple[Block, Facts]], linear: int) -> list[str]:
    """A line for each kind of layer, and one for what they are made with. Empty without attention."""
    layers: list[_Layer] = []
    networks: list[Facts] = []
    others: dict[str, None] = {}
    for block, facts in blocks:
        if block == "attention":
            if facts.get("cross") and layers and not layers[-1].crosses and layers[-1].network is None:
                layers[-1].crosses = True
            else:
                layers.append(_Layer(facts, bool(facts.get("cross"))))
        elif block == "experts" or (block == "feed-forward" and not ("routed" in facts or "shared" in facts)):
            networks.append(facts)
            if layers and layers[-1].network is None:
                layers[-1].network = facts
        elif block == "norm" and facts.get("kind") in ("layer", "rms"):
            others[NORMS[str(facts["kind"])]] = None
        elif block == "patch-embedding":
            others[figures(block, facts)[0]] = None
    stacks: dict[tuple[object, ...], list[_Layer]] = {}
    for layer in layers:
        sizes = [layer.attention.get(name) for name in ("width", "heads", "kv_heads")]
        stacks.setdefault((layer.crosses, layer.crosses or _decodes(layer.attention), *sizes), []).append(
            layer
        )
    found = list(stacks.values())
    # Where most feed-forward networks follow no attention, the layers with one are not all the layers.
    noun = (
        "layer" if len(layers) <= 2 * len(networks) <= 4 * len(layers) and not linear else "attention layer"
    )
    lines = [_stack_line(stack, _role(stack, found), noun) for stack in found[:_MOST_STACKS]]
    if rest := sum(map(len, found[_MOST_STACKS:])):
        lines.append([f"{_counted(rest, noun)} more"])
    if linear:
        lines.append([_counted(linear, "linear-attention layer")])
    for facts in (*(layer.attention for layer in layers), *networks):
        others |= dict.fromkeys(_each(facts, rope="RoPE", cache="key-value cache") + _activation(facts))
    precisions = {facts.get("precision") for facts in (*(layer.attention for layer in layers), *networks)}
    others |= dict.fromkeys(sorted({name for each in precisions if each for name in str(each).split(", ")}))
    return [", ".join(line) for line in (*lines, others) if line] if lines else []


def _decodes(attention: Facts) -> bool:
    return bool(attention.get("causal") or attention.get("cache"))


def _role(stack: list[_Layer], stacks: list[list[_Layer]]) -> str:
    """Only what the graph shows: a mask that is given may or may not be causal."""
    place = next(at for at, other in enumerate(stacks) if other is stack)
    attentions = [layer.attention for layer in stack]
    if any(map(_decodes, attentions)):
        return "Decoder"
    if stack[0].crosses:
        return "Decoder" if any(not other[0].crosses for other in stacks[:place]) else "Transformer"
    is_read = any(other[0].crosses for other in stacks[place + 1 :])
    sees_all = any(facts.get("causal") is False or facts.get("tiled") for facts in attentions)
    return "Encoder" if is_read or sees_all else "Transformer"


def _stack_line(stack: list[_Layer], role: str, noun: str) -> Line:
    first = stack[0].attention
    line = [role, _counted(len(stack), noun), *_each(first, width="width {}")]
    if "heads" in first:
        is_grouped = first.get("kv_heads", 0) not in (0, first["heads"])
        line.append(_counted(first["heads"], "head") + (f" ({first['kv_heads']} KV)" if is_grouped else ""))
    traits: Counter[str] = Counter()
    for layer in stack:
        traits.update(_window(layer.attention) + _each(layer.attention, latent="latent attention"))
        traits.update(["cross-attention"] * layer.crosses)
    for network in (layer.network for layer in stack if layer.network is not None):
        if "gated" in network:
            traits["gated feed-forward" if network["gated"] else "feed-forward"] += 1
        else:
            count = _each(network, experts="{} experts", top_k="({} chosen)") if "experts" in network else []
            traits.update([" ".join(count) or "mixture of experts", *_each(network, shared="shared expert")])
    return line + [trait if count == len(stack) else f"{trait} in {count}" for trait, count in traits.items()]

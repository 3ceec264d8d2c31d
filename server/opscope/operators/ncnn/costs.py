"""Multiply-accumulates of ncnn's layers."""

from opscope.operators.costs import patterns
from opscope.operators.costs.patterns import ALL_BUT_FIRST, convolution, matrix_product
from opscope.operators.costs.site import Rules, Site, Size, elements, product
from opscope.operators.ncnn.meanings import CONVOLUTIONS, DECONVOLUTIONS

_PAST_KEY = 4
_PROJECTIONS = (6, 8, 10, 12)


def _deconvolution(site: Site) -> Size:
    """Each position of the input meets the whole kernel."""
    return product(*site.operand(0)[1:], *site.operand(1))


def _gemm(site: Site) -> Size:
    first = site.operand(0)
    return product(*site.result(), first[0 if site.integer("transA", 0) else -1])


def _scaled_dot_product(site: Site) -> Size:
    past = site.operand(_PAST_KEY)[-2] if site.has(_PAST_KEY) else 0
    return patterns.attention(site, past + site.operand(1)[-2])


def _multi_head(site: Site) -> Size:
    queries, keys = site.operand(0)[0], site.operand(1)[0]
    seen = site.result(1)[-1] if site.has(_PAST_KEY) else keys
    rows = zip((queries, keys, keys, queries), _PROJECTIONS, strict=True)
    projections = elements((count, *site.operand(slot)) for count, slot in rows)
    return projections + product(2, queries, seen, site.integer("embed_dim"))


def _recurrence(site: Site) -> Size:
    return product(site.operand(0)[0], elements(site.operand(slot) for slot in (3, 5, 6) if site.has(slot)))


RULES = Rules()
define = RULES.define

define(f"{CONVOLUTIONS} InnerProduct", convolution(ALL_BUT_FIRST))
define("DeformableConv2D", convolution(ALL_BUT_FIRST, kernel=3))
define(DECONVOLUTIONS, _deconvolution)
define("DetectionOutput", patterns.nothing)
define("Gemm", _gemm)
define("MatMul", matrix_product())
define("Einsum", patterns.einsum("equation"))
define("SDPA", _scaled_dot_product)
define("MultiHeadAttention", _multi_head)
define("RNN GRU LSTM", _recurrence)

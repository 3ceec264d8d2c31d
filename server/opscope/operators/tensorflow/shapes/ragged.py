"""Sparse and ragged tensors, and the text operators that make them. Most sizes depend on the data."""

from opscope.operators.shapes import UNKNOWN, Op, Result, Tensor, Unknown, common
from opscope.operators.shapes.tensors import unknown_dims, vector
from opscope.operators.tensorflow.shapes.registry import fixed, like, rule

fixed("StringFormat", (), dtypes="string")
fixed("RaggedRange UnicodeDecode", (UNKNOWN,), (UNKNOWN,), dtypes="int64")
like("SparseReorder", 0, 1)


@rule("StringSplit StringSplitV2")
def _split(op: Op) -> Result:
    return [Tensor(None, (UNKNOWN, 2)), Tensor(None, (UNKNOWN,)), vector((op[0].dim(0), UNKNOWN))]


@rule("Substr", "string")
def _substring(op: Op) -> Result:
    return Tensor(None, common.broadcast(op[0].dims, op[1].dims))


@rule("ReduceJoin", "string")
def _join(op: Op) -> Result:
    return Tensor(None, common.reduce(op[0].dims, op[1].ints(), bool(op.integer("keep_dims", 0))))


@rule("StringNGrams")
def _ngrams(op: Op) -> Result:
    return [Tensor(None, (UNKNOWN,)), op[1].like()]


@rule("RaggedTensorToTensor")
def _to_dense(op: Op) -> Result:
    """A size of -1, or the scalar -1 for all, leaves it to the longest row."""
    kinds = op.attributes["row_partition_types"]
    rank = 1 + len(kinds) - kinds.count("FIRST_DIM_SIZE")
    asked = op[0].sizes() if op[0].dims else (-1,) * rank + op[1].dims[1:]
    rows = op[3].dim(0) - 1 if kinds[0] == "ROW_SPLITS" else op[3].size()
    found = rows, *unknown_dims(rank - 1), *op[1].dims[1:]
    return op[1].shaped(own if size == -1 else size for size, own in zip(asked, found, strict=True))


@rule("SparseReshape")
def _reshape(op: Op) -> Result:
    return [Tensor(None, (op[0].dim(0), op[2].dim(0))), op[2].like()]


@rule("SparseFillEmptyRows")
def _fill_rows(op: Op) -> Result:
    shapes = (UNKNOWN, op[0].dim(1)), (UNKNOWN,), op[2].sizes()[:1], (op[0].dim(0),)
    return [Tensor(op[1].dtype if port == 1 else None, shape) for port, shape in enumerate(shapes)]


@rule("DenseBincount")
def _count(op: Op) -> Result:
    if op[0].rank not in (1, 2):
        raise Unknown
    return op[2].shaped((*op[0].dims[:-1], op[1].size()))

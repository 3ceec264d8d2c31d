"""The families whose graphs can be derived, by the `model_type` of their configurations."""

from opscope.checkpoints.families import bert, decoders, gpt, seq2seq, vision

FAMILIES = decoders.FAMILIES | gpt.FAMILIES | bert.FAMILIES | vision.FAMILIES | seq2seq.FAMILIES

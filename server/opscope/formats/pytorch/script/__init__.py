"""TorchScript. Its graph is source text, which is parsed and followed by the rules here, and never run.

What the file settles, such as `training` or a list of layers, is worked out on the way. What depends on
the inputs becomes an operator.
"""

from opscope.ir import ReadError


class Gated(ReadError):
    """The model is there, and its files need a permission."""


class Missing(ReadError):
    """There is no such model, revision or file, or it is private."""


class Offline(ReadError):
    """The hub gives no answer, or must not be asked."""

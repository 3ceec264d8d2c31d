"""Which of PyTorch's buffers count with the parameters."""

from opscope.ir.tensors import Purpose


def is_statistic(name: str) -> bool:
    return name.endswith(("running_mean", "running_var"))


def buffer_purpose(name: str) -> Purpose:
    return "variable" if is_statistic(name) else "fixed"
